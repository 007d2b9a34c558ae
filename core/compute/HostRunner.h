#pragma once

#include "core/compute/BitGrid.h"
#include "core/compute/Parallel.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace voxloom {

/// A runner takes a step of an algorithm, as a VOXLOOM_KERNEL lambda, to all its items. An algorithm that is a template
/// on its runner is the same code on the CPU and, with cuda::Runner, on the GPU. Steps run one after another.
struct HostRunner {
    /// `step(item)` for each number below `count`.
    template <class Step>
    static void each(std::size_t count, const Step& step) {
        const auto range = [&](std::size_t begin, std::size_t end) {
            for (std::size_t item = begin; item < end; ++item) {
                step(static_cast<std::uint32_t>(item));
            }
        };
        if (count < 256) {
            range(0, count);
        } else {
            parallelFor(count, range);
        }
    }

    /// `step(voxel)` for each row's first voxel.
    template <class Step>
    static void rows(glm::ivec3 shape, const Step& step) {
        each(static_cast<std::size_t>(shape.y) * shape.z,
             [&](std::uint32_t row) { step(glm::ivec3(0, row % shape.y, row / shape.y)); });
    }

    template <class Step>
    static void voxels(glm::ivec3 shape, const Step& step) {
        rows(shape, [&](glm::ivec3 voxel) {
            for (; voxel.x < shape.x; ++voxel.x) {
                step(voxel);
            }
        });
    }

    /// Gives each voxel the bit `test(voxel)`.
    template <class Test>
    static void bits(BitGrid grid, const Test& test) {
        each(grid.wordCount(), [&](std::uint32_t word) {
            std::uint32_t result = 0;
            glm::ivec3 voxel = grid.firstVoxelOf(word);
            for (const int end = std::min(voxel.x + 32, grid.shape.x); voxel.x < end; ++voxel.x) {
                result |= test(voxel) ? BitGrid::bitOf(voxel) : 0;
            }
            grid.words[word] = result;
        });
    }

    template <class T>
    static T* fill(T* values, std::size_t count, T value) {
        std::fill_n(values, count, value);
        return values;
    }

    /// Replaces each value by the sum of those before it.
    static void exclusiveScan(std::uint32_t* values, std::size_t count) {
        std::exclusive_scan(values, values + count, values, 0U);
    }

    /// From the largest key down; equal keys keep their order.
    static void sortDown(const std::uint64_t* keys, const std::uint64_t* values, std::size_t count,
                         std::uint64_t* sortedKeys, std::uint64_t* sortedValues) {
        std::vector<std::pair<std::uint64_t, std::size_t>> order(count);
        for (std::size_t item = 0; item < count; ++item) {
            order[item] = {~keys[item], item};
        }
        std::ranges::sort(order);
        for (std::size_t place = 0; place < count; ++place) {
            sortedKeys[place] = ~order[place].first;
            sortedValues[place] = values[order[place].second];
        }
    }
};

} // namespace voxloom
