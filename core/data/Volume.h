#pragma once

#include "core/base/Bytes.h"
#include "core/base/DataType.h"
#include "core/base/Grid.h"

#include <memory>
#include <vector>

namespace voxloom {

/// One or more frames of voxels on a grid, in the type that their file stores.
struct Volume {
    Grid grid;
    int frames = 1;
    DataType type = DataType::Float32;
    /// value = stored * slope + intercept
    double slope = 1;
    double intercept = 0;
    Bytes bytes;
    /// From one time point to the next; zero if that is not known.
    double seconds = 0;

    [[nodiscard]] static Volume zeros(const Grid& grid, int frames = 1, DataType type = DataType::Float32);

    [[nodiscard]] double at(std::size_t voxel, int frame = 0) const {
        return elementOf(bytes.data(), type, frame * grid.voxelCount() + voxel) * slope + intercept;
    }
    /// The stored elements; T must match `type`.
    template <class T>
    [[nodiscard]] std::span<T> stored() {
        return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
    }
    template <class T>
    [[nodiscard]] std::span<const T> stored() const {
        return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
    }
    /// One frame's values, with zero for any that is not finite.
    [[nodiscard]] std::vector<float> frame(int number = 0) const;
    /// One frame, in the stored type.
    [[nodiscard]] Volume single(int number) const;
    /// The first frame on another grid, by nearest voxel; zero outside.
    [[nodiscard]] std::vector<float> resampled(const Grid& target) const;
};

using VolumePtr = std::shared_ptr<const Volume>;

/// Over the finite values of all frames.
struct VolumeStatistics {
    double min = 0;
    double max = 0;
    double sum = 0;
};
[[nodiscard]] VolumeStatistics statisticsOf(const Volume& volume);

/// The value below which `fraction` of them lie; zero if there are none.
[[nodiscard]] float quantileOf(std::vector<float> values, double fraction);
/// The value below which `fraction` of the non-zero values lie, from an even sample of them.
[[nodiscard]] float quantileOfNonZero(std::span<const float> values, double fraction);

} // namespace voxloom
