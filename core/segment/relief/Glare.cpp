#include "core/segment/relief/Glare.h"

#include "core/segment/relief/Levels.h"

#include <utility>

namespace voxloom::segment {
namespace {

/// In slices, from a sheet's middle to the background beside it.
constexpr int sheetReach = 3;

struct SliceLevel {
    float floor = 0;
    /// Of the middle 90% of its cells.
    float range = 0;
};

/// Whether the floor falls by this much to a level background, with no loss of detail to match.
bool fallsBeside(std::span<const SliceLevel> slices, int slice, int step, float least) {
    const SliceLevel beside = slices[slice + step];
    const float fall = slices[slice].floor - beside.floor;
    return fall > least && slices[slice].range - beside.range < fall / 2 &&
           std::abs(slices[std::clamp(slice + 2 * step, 0, static_cast<int>(slices.size()) - 1)].floor - beside.floor) <
               fall / 4;
}

} // namespace

std::optional<int> glaringSliceOf(Device& device, Kernels& kernels, const Sampler& sampler, const Grid& grid,
                                  double diameter) {
    const int count = grid.shape.z;
    if (count <= 3 * sheetReach) {
        return std::nullopt;
    }
    Sampling sampling{.bin = samplingOf(grid, diameter / 6, 0).bin * glm::ivec3(1, 1, 0) + glm::ivec3(0, 0, 1),
                      .tiles = {8, 8, 1}};
    sampling.core = glm::clamp(grid.shape / sampling.bin / sampling.tiles, glm::ivec3(1), {4, 4, count});
    sampler.expect({&sampling, 1});
    DeviceArray<float> sample(device);
    sampler.sample(sampling, sample.resize(Grid{sampling.shape()}.voxelCount()));
    const Classes classes = classesOf(valuesOf(kernels, {.voxels = sample.data(), .shape = sampling.shape()}));

    const auto cells = sample.toHost();
    std::vector<SliceLevel> slices;
    for (auto next = cells.begin(); next != cells.end();) {
        const auto first = std::exchange(next, next + std::ssize(cells) / count);
        std::vector<float> own;
        std::copy_if(first, next, std::back_inserter(own), [](float value) { return isFinite(value); });
        if (own.empty()) {
            return std::nullopt;
        }
        const float floor = quantileOf(own, 0.05);
        slices.push_back({floor, quantileOf(own, 0.95) - floor});
    }
    const auto least = static_cast<float>((classes.high - classes.low) / 3);
    std::optional<int> brightest;
    for (int slice = 0; slice < count; ++slice) {
        const auto falls = [&](int step) {
            return slice + step < 0 || slice + step >= count || fallsBeside(slices, slice, step, least);
        };
        if (falls(-sheetReach) && falls(sheetReach) && (!brightest || slices[slice].floor > slices[*brightest].floor)) {
            brightest = slice;
        }
    }
    return brightest;
}

} // namespace voxloom::segment
