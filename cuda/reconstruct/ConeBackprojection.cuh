#pragma once

// A block sums a tile of 16 x 16 columns of voxels, and a thread one column, which falls on one column of the detector.
// For each view, the patch that the tile falls on goes into shared memory, while the one before is still being read.

#include "core/reconstruct/maths/Cone.h"
#include "cuda/Runner.cuh"

namespace voxloom::cuda {

inline constexpr int coneSide = 16;
inline constexpr int coneThreads = coneSide * coneSide;
/// Odd, so that a column of the patch is spread over the banks.
inline constexpr int patchWidth = 49;
inline constexpr int patchHeight = 80;

/// Its first column and row, and their numbers. There is a pixel to spare on each side, for rounding.
__device__ inline int4 patchOf(const reconstruct::ConeBackprojection& job, int view, glm::ivec3 corner, int depth) {
    glm::vec2 low(1e9F);
    glm::vec2 high(-1e9F);
    float greatest = 0;
    for (int number = 0; number < 8; ++number) {
        const auto shadow = job.shadowOf(job.base.views[view],
                                         glm::ivec2(corner) + (coneSide - 1) * glm::ivec2(number % 2, number / 2 % 2));
        const glm::vec2 place(shadow.column, job.rowOf(shadow, corner.z + number / 4 * (depth - 1)));
        low = glm::min(low, place);
        high = glm::max(high, place);
        greatest = glm::max(greatest, shadow.magnification);
    }
    const glm::ivec2 first = glm::floor(low - 0.25F);
    const glm::ivec2 size = glm::ivec2(glm::floor(high + 0.25F)) + 2 - first;
    // Where the magnification is cut off, the corners no longer bound the tile.
    return {first.x, first.y, greatest < 4.9F ? size.x : patchWidth + 1, size.y};
}

template <int depth>
__global__ void __launch_bounds__(coneThreads) backprojectColumns(reconstruct::ConeBackprojection job, Tiling tiling) {
    __shared__ float patches[2][patchHeight * patchWidth];
    __shared__ int4 boxes[coneThreads];

    const glm::ivec3 corner = job.base.block.corner + tiling.corner();
    const glm::ivec2 own = glm::ivec2(corner) + glm::ivec2(threadIdx.x % coneSide, threadIdx.x / coneSide);
    float sums[depth] = {};

    for (int view = 0; view < job.base.viewCount; ++view) {
        if (view % coneThreads == 0) {
            __syncthreads();
            boxes[threadIdx.x] =
                patchOf(job, min(view + static_cast<int>(threadIdx.x), job.base.viewCount - 1), corner, depth);
            __syncthreads();
        }
        const int4 box = boxes[view % coneThreads];
        const bool fits = box.z <= patchWidth && box.w <= patchHeight;
        float* patch = patches[view % 2];
        for (int x = threadIdx.x % 32; fits && x < box.z; x += 32) {
#pragma unroll 4
            for (int y = threadIdx.x / 32; y < box.w; y += coneThreads / 32) {
                patch[y * patchWidth + x] = job.pixelAt(view, box.x + x, box.y + y);
            }
        }
        const auto shadow = job.shadowOf(job.base.views[view], own);
        const float weight = job.weightOf(shadow);
        __syncthreads();
        if (!fits) {
#pragma unroll
            for (int z = 0; z < depth; ++z) {
                sums[z] += weight * job.valueAt(view, {shadow.column, job.rowOf(shadow, corner.z + z)});
            }
            continue;
        }
        const float left = floorf(shadow.column);
        const float2 weights{weight * (left + 1 - shadow.column), weight * (shadow.column - left)};
        const float* column = patch + (static_cast<int>(left) - box.x);
        const float first = job.rowOf(shadow, corner.z) - static_cast<float>(box.y);
#pragma unroll
        for (int z = 0; z < depth; ++z) {
            const float row = first + shadow.magnification * static_cast<float>(z);
            // Added to 2^23, a number's whole part is left in the lowest bits.
            const float raised = __fadd_rd(row, 0x1p23F);
            const float* pixel = column + (__float_as_int(raised) - 0x4B000000) * patchWidth;
            const float lower = weights.x * pixel[0] + weights.y * pixel[1];
            const float upper = weights.x * pixel[patchWidth] + weights.y * pixel[patchWidth + 1];
            sums[z] += lower + (row - (raised - 0x1p23F)) * (upper - lower);
        }
    }
#pragma unroll
    for (int z = 0; z < depth; ++z) {
        if (const glm::ivec3 voxel(own, corner.z + z); job.base.block.contains(voxel)) {
            job.base.target.set(voxel, sums[z]);
        }
    }
}

} // namespace voxloom::cuda
