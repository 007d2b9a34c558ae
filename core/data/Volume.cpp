#include "core/data/Volume.h"

#include <limits>

namespace voxloom {

Volume Volume::zeros(const Grid& grid, int frames, DataType type) {
    return {.grid = grid, .frames = frames, .type = type, .bytes = Bytes(grid.voxelCount() * frames * sizeOf(type))};
}

std::vector<float> Volume::frame(int number) const {
    std::vector<float> values(grid.voxelCount());
    for (std::size_t voxel = 0; voxel < values.size(); ++voxel) {
        const auto value = static_cast<float>(at(voxel, number));
        values[voxel] = std::isfinite(value) ? value : 0;
    }
    return values;
}

Volume Volume::single(int number) const {
    const auto size = bytes.size() / frames;
    const auto own = std::span(bytes).subspan(number * size, size);
    return {grid, 1, type, slope, intercept, {own.begin(), own.end()}};
}

std::vector<float> Volume::resampled(const Grid& target) const {
    auto source = frame();
    if (grid.matches(target)) {
        return source;
    }
    const auto toSource = grid.worldToVoxel() * target.voxelToWorld;
    std::vector<float> values(target.voxelCount());
    for (std::size_t index = 0; index < values.size(); ++index) {
        const glm::ivec3 voxel = nearestVoxel(toSource, target.voxelAt(index));
        values[index] = grid.contains(voxel) ? source[grid.indexOf(voxel)] : 0;
    }
    return values;
}

VolumeStatistics statisticsOf(const Volume& volume) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    VolumeStatistics result{infinity, -infinity, 0};
    const auto count = volume.grid.voxelCount() * volume.frames;
    for (std::size_t index = 0; index < count; ++index) {
        if (const double value = volume.at(index); std::isfinite(value)) {
            result = {std::min(result.min, value), std::max(result.max, value), result.sum + value};
        }
    }
    return result.min <= result.max ? result : VolumeStatistics{};
}

float quantileOfNonZero(std::span<const float> values, double fraction) {
    std::vector<float> sample;
    for (std::size_t index = 0; index < values.size(); index += values.size() / 8'000'000 + 1) {
        if (values[index] != 0) {
            sample.push_back(values[index]);
        }
    }
    return quantileOf(std::move(sample), fraction);
}

float quantileOf(std::vector<float> values, double fraction) {
    if (values.empty()) {
        return 0;
    }
    const auto nth = values.begin() + std::lround(fraction * static_cast<double>(values.size() - 1));
    std::ranges::nth_element(values, nth);
    return *nth;
}

} // namespace voxloom
