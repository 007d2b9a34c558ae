#pragma once

#include "core/filter/Planning.h"

namespace voxloom::filter {

/// What a filter takes from the whole of its image.
struct Filtering {
    Grid grid;
    Grid outputGrid;
    Bounds bounds;
    /// Where the voxels that it is given begin in the whole.
    glm::ivec3 corner{0};

    /// For resampling: the output's voxel v is the input's at origin + steps * v.
    [[nodiscard]] glm::dmat3 steps() const { return grid.worldToVoxel() * outputGrid.voxelToWorld; }
    [[nodiscard]] glm::dvec3 origin() const {
        return (glm::dvec3(grid.shape - 1) - steps() * glm::dvec3(outputGrid.shape - 1)) / 2.0;
    }
    /// The sigma of the Gaussian that a recipe begins with, in voxels.
    [[nodiscard]] glm::dvec3 sigmaFor(const Parameters& recipe) const;
};

/// Runs a recipe's kernels, on two arrays of floats that it keeps.
class Filters {
public:
    Filters(const Backend& backend, Progress progress)
        : backend_(backend), progress_(std::move(progress)),
          arrays_{DeviceArray<float>(*backend.device), DeviceArray<float>(*backend.device)} {}

    /// The output has the input's shape, unless that is resampled; its corner then tells which part it is. A local
    /// threshold with no offset is given one.
    void apply(Parameters& recipe, const Filtering& filtering, const ImageView& input, const CanvasView& output);
    /// What a local threshold tests. It holds until the next call.
    [[nodiscard]] ImageView differences(const Parameters& recipe, const Filtering& filtering, const ImageView& input);

private:
    // Each stage writes the spare array, and then takes it, which makes the other spare.

    float* spare(glm::ivec3 shape) { return arrays_[0].resize(Grid{shape}.voxelCount()); }
    ImageView takeSpare(glm::ivec3 shape);

    ImageView blurred(ImageView image, glm::dvec3 sigma);
    ImageView eroded(ImageView image, glm::ivec3 radii, float sign);
    void takeMedians(const ImageView& input, glm::ivec3 radii, const CanvasView& output);
    ImageView distanceOf(const Filtering& filtering, const ImageView& input);

    Backend backend_;
    Progress progress_;
    std::array<DeviceArray<float>, 2> arrays_;
};

[[nodiscard]] bool filtersInBlocks(const Job& job);
[[nodiscard]] std::unique_ptr<Task> makeBlockFilterTask();

} // namespace voxloom::filter
