#pragma once

#include "core/segment/Kernels.h"

// What is read from the labels.

namespace voxloom::segment {

/// Calls `visit(first voxel, length, label)` for each run of one label within the 32 voxels of a BitGrid's word.
template <class Label, class Visit>
VOXLOOM_HOST_DEVICE void forRunsIn(glm::ivec3 shape, Index word, const Label& labelAt, const Visit& visit) {
    glm::ivec3 first = BitGrid{nullptr, shape}.firstVoxelOf(word);
    const int end = glm::min(first.x + 32, shape.x);
    Index label = labelAt(first);
    for (int x = first.x + 1; x <= end; ++x) {
        const Index next = x < end ? labelAt(glm::ivec3(x, first.y, first.z)) : noIndex;
        if (next != label) {
            if (label != 0) {
                visit(first, x - first.x, label);
            }
            first.x = x;
            label = next;
        }
    }
}

template <class Runner>
void countBasinVoxels(Runner& run, LabelView labels, Index* sizes, Index basins) {
    run.fill(sizes, std::size_t{basins} + 1, 0U);
    run.each(
        BitGrid{nullptr, labels.shape}.wordCount(), VOXLOOM_KERNEL(Index word) {
            forRunsIn(
                labels.shape, word, [&](glm::ivec3 voxel) { return labels.at(voxel); },
                [&](glm::ivec3 /*first*/, int length, Index basin) {
                    shared::add(sizes[basin], static_cast<Index>(length));
                });
        });
}

VOXLOOM_HOST_DEVICE void addRun(RegionSums& sums, glm::ivec3 first, int length, const ImageView& values,
                                double valueScale) {
    long long total = 0;
    float min = infinity;
    float max = -infinity;
    for (int step = 0; step < length; ++step) {
        const float value = values.value(first + glm::ivec3(step, 0, 0));
        total += std::llrint(value * valueScale);
        min = glm::min(min, value);
        max = glm::max(max, value);
    }
    const auto count = static_cast<std::uint64_t>(length);
    shared::add(sums.voxels, count);
    shared::add(sums.value, static_cast<std::uint64_t>(total));
    shared::lower(sums.min, orderOf(min));
    shared::raise(sums.max, orderOf(max));
    VOXLOOM_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
        shared::add(sums.position[axis], count * first[axis] + (axis == 0 ? count * (count - 1) / 2 : 0));
        shared::lower(sums.low[axis], first[axis]);
        shared::raise(sums.high[axis], first[axis] + (axis == 0 ? length - 1 : 0));
    }
}

template <class Runner>
void measureRegions(Runner& run, LabelView labels, const BasinLook* looks, ImageView values, double valueScale,
                    RegionSums* sums, Index regions) {
    run.fill(sums, std::size_t{regions} + 1, RegionSums{});
    run.each(
        BitGrid{nullptr, labels.shape}.wordCount(), VOXLOOM_KERNEL(Index word) {
            forRunsIn(
                labels.shape, word, [&](glm::ivec3 voxel) { return looks[labels.at(voxel)].region; },
                [&](glm::ivec3 first, int length, Index region) {
                    addRun(sums[region], first, length, values, valueScale);
                });
        });
}

template <class Runner>
Index pickVoxel(Runner& run, Device& device, LabelView labels, const BasinLook* looks, VoxelRay ray) {
    DeviceArray<std::uint64_t> found(device);
    std::uint64_t* nearest = run.fill(found.resize(1), 1, ~std::uint64_t{0});
    run.each(
        ray.steps, VOXLOOM_KERNEL(Index step) {
            const glm::ivec3 voxel = glm::floor(ray.origin + static_cast<float>(step) * ray.step + 0.5F);
            if (isVoxelOf(voxel, labels.shape) && (looks[labels.at(voxel)].style & BasinLook::Hidden) == 0) {
                shared::lower(*nearest, std::uint64_t{step} << 32U | indexOf(voxel, labels.shape));
            }
        });
    return numberInKey(found.toHost(0));
}

template <class Runner>
void lookUpBasins(Runner& run, LabelView labels, Index* places, std::size_t count) {
    run.each(
        count, VOXLOOM_KERNEL(Index number) {
            places[number] = places[number] == noIndex ? 0 : labels.at(voxelAt(places[number], labels.shape));
        });
}

template <class Runner>
void relabelVoxels(Runner& run, LabelView labels, const BasinLook* looks, Index* output) {
    run.voxels(
        labels.shape,
        VOXLOOM_KERNEL(glm::ivec3 voxel) { output[offsetOf(voxel, labels.shape)] = looks[labels.at(voxel)].region; });
}

} // namespace voxloom::segment
