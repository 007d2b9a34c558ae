#pragma once

// Each item gets a thread. A warp of voxels is 32 along x, which is one word of a BitGrid.

#include "core/compute/BitGrid.h"
#include "cuda/Primitives.h"
#include "cuda/Runtime.h"

namespace voxloom::cuda {

/// Blocks of `size` voxels that cover a volume, numbered along the grid's x alone, which has room for them all.
struct Tiling {
    Tiling(glm::ivec3 shape, glm::ivec3 tileSize) : size(tileSize), counts((shape + tileSize - 1) / tileSize) {}

    [[nodiscard]] unsigned blocks() const { return counts.x * counts.y * counts.z; }
    /// Of the calling block's tile.
    __device__ glm::ivec3 corner() const {
        const unsigned row = blockIdx.x / counts.x;
        return glm::ivec3(blockIdx.x - row * counts.x, row % counts.y, row / counts.y) * size;
    }

    glm::ivec3 size;
    glm::uvec3 counts;
};

inline constexpr int runnerThreads = 256;
/// The voxels along z that a thread takes, which spreads the cost of finding its tile.
inline constexpr int runnerDepth = 4;

template <class Step>
__global__ void __launch_bounds__(runnerThreads) runEach(std::size_t count, Step step) {
    if (const std::size_t item = std::size_t{blockIdx.x} * runnerThreads + threadIdx.x; item < count) {
        step(static_cast<std::uint32_t>(item));
    }
}

/// `step(voxel, isInside)`: whole warps make the call, also beyond a row's end.
template <class Step>
__global__ void __launch_bounds__(runnerThreads) runWarps(Tiling tiling, glm::ivec3 shape, Step step) {
    glm::ivec3 voxel = tiling.corner() + glm::ivec3(threadIdx.x % 32, threadIdx.x / 32, 0);
    if (voxel.y < shape.y) {
        for (const int end = min(voxel.z + runnerDepth, shape.z); voxel.z < end; ++voxel.z) {
            step(voxel, voxel.x < shape.x);
        }
    }
}

/// HostRunner for the GPU.
class Runner : public Primitives {
public:
    using Primitives::Primitives;

    template <class Step>
    static void each(std::size_t count, Step step) {
        if (count > 0) {
            runEach<<<static_cast<unsigned>((count - 1) / runnerThreads + 1), runnerThreads, 0, stream()>>>(count,
                                                                                                            step);
            check(cudaGetLastError(), "launching a kernel");
        }
    }

    template <class Step>
    static void warps(glm::ivec3 shape, Step step) {
        const Tiling tiling(shape, {32, runnerThreads / 32, runnerDepth});
        runWarps<<<tiling.blocks(), runnerThreads, 0, stream()>>>(tiling, shape, step);
        check(cudaGetLastError(), "launching a kernel");
    }

    template <class Step>
    struct OnRow {
        Step step;
        int rowsInSlice;
        __device__ void operator()(std::uint32_t row) const {
            step(glm::ivec3(0, row % rowsInSlice, row / rowsInSlice));
        }
    };
    template <class Step>
    static void rows(glm::ivec3 shape, Step step) {
        each(static_cast<std::size_t>(shape.y) * shape.z, OnRow<Step>{step, shape.y});
    }

    template <class Step>
    struct OnVoxel {
        Step step;
        __device__ void operator()(glm::ivec3 voxel, bool isInside) const {
            if (isInside) {
                step(voxel);
            }
        }
    };
    template <class Step>
    static void voxels(glm::ivec3 shape, Step step) {
        warps(shape, OnVoxel<Step>{step});
    }

    template <class Test>
    struct OnBit {
        Test test;
        BitGrid grid;
        __device__ void operator()(glm::ivec3 voxel, bool isInside) const {
            const unsigned word = __ballot_sync(~0U, isInside && test(voxel));
            if (voxel.x % 32 == 0) {
                grid.words[grid.wordOf(voxel)] = word;
            }
        }
    };
    template <class Test>
    static void bits(BitGrid grid, Test test) {
        warps(grid.shape, OnBit<Test>{test, grid});
    }

    template <class T>
    static T* fill(T* values, std::size_t count, T value) {
        each(count, VOXLOOM_KERNEL(std::uint32_t item) { values[item] = value; });
        return values;
    }
};

} // namespace voxloom::cuda
