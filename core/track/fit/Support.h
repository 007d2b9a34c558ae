#pragma once

#include "core/compute/Parallel.h"
#include "core/data/Volume.h"
#include "core/image/Shells.h"
#include "core/track/maths/FieldView.h"

namespace voxloom::track {

/// The voxels of a mask, in an order that does not depend on how the file stores them.
class Support {
public:
    /// `inside` has a value for each voxel of `stored`.
    Support(const Grid& stored, std::span<const std::uint8_t> inside);

    [[nodiscard]] std::size_t size() const { return voxels_.size(); }
    /// Each voxel's index in the stored grid.
    [[nodiscard]] std::span<const std::size_t> voxels() const { return voxels_; }
    [[nodiscard]] const Grid& grid() const { return stored_; }
    [[nodiscard]] glm::vec3 position(std::size_t item) const { return stored_.toWorld(stored_.voxelAt(voxels_[item])); }
    /// The item nearest to a point, or nothing outside the mask.
    [[nodiscard]] std::optional<std::size_t> itemAt(glm::vec3 world) const;

    /// FieldView's index, in which item i is record i + 1.
    [[nodiscard]] std::span<const std::uint32_t> index() const { return index_; }
    /// A view with the geometry, and no memory yet.
    [[nodiscard]] const FieldView& geometry() const { return geometry_; }

    /// A volume on the stored grid with `value(item, frame)` in the mask, and zero outside. All threads call `value`.
    template <class Function>
    [[nodiscard]] VolumePtr map(int frames, const Function& value) const {
        auto volume = std::make_shared<Volume>(Volume::zeros(stored_, frames));
        const auto values = volume->stored<float>();
        parallelFor(size(), [&](std::size_t begin, std::size_t end) {
            for (std::size_t item = begin; item < end; ++item) {
                for (int frame = 0; frame < frames; ++frame) {
                    values[frame * stored_.voxelCount() + voxels_[item]] = value(item, frame);
                }
            }
        });
        return volume;
    }

private:
    Grid stored_;
    std::vector<std::size_t> voxels_;
    std::vector<std::uint32_t> index_;
    FieldView geometry_;
};

/// The chosen frames of each voxel in turn. Values that are not finite become zero.
[[nodiscard]] std::vector<float, ZeroAllocator<float>> gather(const Volume& volume, std::span<const std::size_t> voxels,
                                                              std::span<const int> frames);
/// Each shell's mean, for each voxel in turn.
[[nodiscard]] std::vector<float> shellMeansOf(const Volume& volume, std::span<const std::size_t> voxels,
                                              std::span<const Shell> shells);
/// The mean of the chosen frames' finite values, for every voxel; zero where there is none.
[[nodiscard]] std::vector<float> meanOfFrames(const Volume& volume, std::span<const int> frames);

} // namespace voxloom::track
