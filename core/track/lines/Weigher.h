#pragma once

#include "core/track/fit/Odfs.h"
#include "core/track/lines/LineKernels.h"

namespace voxloom::track {

/// The lobes of a model's FODs, in a device's memory.
class Fixels {
public:
    /// With a five-tissue image, each voxel counts by the square of its share of white matter. `name` is the model's.
    Fixels(const Backend& backend, const DiffusionModel& model, std::span<const Fod> fods, const Volume* tissues,
           const Progress& progress);

    [[nodiscard]] const FixelView& view() const { return view_; }
    /// The trusted sums of the integrals' powers 0, 1 and 2.
    [[nodiscard]] glm::dvec3 moments() const { return moments_; }
    [[nodiscard]] const Path& name() const { return name_; }

private:
    DeviceArray<std::uint32_t> index_;
    DeviceArray<VoxelFixels> fixels_;
    DeviceArray<float> trust_;
    FixelView view_;
    glm::dvec3 moments_{0};
    Path name_;
};

[[nodiscard]] inline std::size_t footprint(const Fixels& fixels) {
    return fixels.view().records * sizeof(VoxelFixels);
}

/// Finds SIFT2's weights. It keeps only the lines' visits to the fixels, so the lines may come in batches.
class Weigher {
public:
    Weigher(Backend backend, std::shared_ptr<const Fixels> fixels)
        : backend_(std::move(backend)), fixels_(std::move(fixels)) {}

    /// So many at most, whose points must number under 2³¹.
    static constexpr std::uint64_t mostLinesAtOnce = 1U << 17U;
    void add(const LinesView& lines);

    /// Writes a weight for each line, and returns the proportionality coefficient: the integral that a unit of weighted
    /// length stands for. Throws InputError if most of the lines miss the fixels.
    double solve(DeviceArray<float>& weights, const Progress& progress);

private:
    struct Piece {
        DeviceArray<std::uint32_t> offsets;
        DeviceArray<Visit> visits;
        DeviceArray<float> coefficients;
    };

    Backend backend_;
    std::shared_ptr<const Fixels> fixels_;
    std::vector<Piece> pieces_;
    std::uint64_t lines_ = 0;
    std::uint64_t linesWithVisits_ = 0;
};

} // namespace voxloom::track
