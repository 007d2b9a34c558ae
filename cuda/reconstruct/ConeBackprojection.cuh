#pragma once

// A block sums a tile of 16 x 16 columns of voxels, and a thread one column, which falls on one column of the detector.
// For each view, the patch that the tile falls on goes into shared memory, while the one before is still being read.

#include "core/reconstruct/maths/Cone.h"
#include "cuda/Runner.cuh"

namespace voxloom::cuda {

inline constexpr int coneSide = 16;
inline constexpr int coneThreads = coneSide * coneSide;
/// The pixels of a patch, each with its step to the next row. Two patches nearly fill a block's shared memory.
inline constexpr int patchSize = 2800;
/// The views whose patches are found at once.
inline constexpr int viewsAtOnce = 128;

/// Its first column and row, and their numbers; no rows if it does not fit. There is a pixel to spare on each side, for
/// rounding.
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
    const glm::ivec2 size = glm::ivec2(glm::floor(high + 0.25F)) + glm::ivec2(2, 1) - first;
    // Where the magnification is cut off, the corners no longer bound the tile.
    return {first.x, first.y, size.x, greatest < 4.9F && size.y <= patchSize / size.x ? size.y : 0};
}

/// Each warp takes a band of rows, so that a thread has the row before at hand.
__device__ inline void fillPatch(const reconstruct::ConeBackprojection& job, int view, int4 box, float2* patch) {
    constexpr int warps = coneThreads / 32;
    const int band = (box.w + warps - 1) / warps;
    const int first = static_cast<int>(threadIdx.x / 32) * band;
    const int end = min(first + band, box.w);
    const bool isInner = box.x >= 0 && box.y >= 0 && box.x + box.z <= job.base.length && box.y + box.w < job.rowCount;
    const auto fill = [&](int x, auto pixelIn) {
        float lower = pixelIn(first);
#pragma unroll 3
        for (int y = first; y < end; ++y) {
            const float upper = pixelIn(y + 1);
            patch[y * box.z + x] = {lower, upper - lower};
            lower = upper;
        }
    };
    for (int x = threadIdx.x % 32; x < box.z && first < end; x += 32) {
        if (isInner) {
            const float* column = job.base.rowOf(box.y, view) + box.x + x;
            const std::size_t pitch = static_cast<std::size_t>(job.base.length) * job.base.viewCount;
            fill(x, [&](int y) { return __ldg(column + y * pitch); });
        } else {
            fill(x, [&](int y) { return job.pixelAt(view, box.x + x, box.y + y); });
        }
    }
}

template <int depth>
__global__ void __launch_bounds__(coneThreads, 4)
    backprojectColumns(reconstruct::ConeBackprojection job, Tiling tiling) {
    __shared__ float2 patches[2][patchSize];
    __shared__ int4 boxes[viewsAtOnce];

    const glm::ivec3 corner = job.base.block.corner + tiling.corner();
    // Half a warp is a square of 4 x 4 columns, whose pixels are so near that they seldom share a bank.
    const unsigned square = threadIdx.x / 16;
    const glm::ivec2 own =
        glm::ivec2(corner) + glm::ivec2(square % 4 * 4 + threadIdx.x % 4, square / 4 * 4 + threadIdx.x / 4 % 4);
    float sums[depth] = {};

    for (int view = 0; view < job.base.viewCount; ++view) {
        if (view % viewsAtOnce == 0) {
            __syncthreads();
            if (threadIdx.x < viewsAtOnce) {
                boxes[threadIdx.x] =
                    patchOf(job, min(view + static_cast<int>(threadIdx.x), job.base.viewCount - 1), corner, depth);
            }
            __syncthreads();
        }
        const int4 box = boxes[view % viewsAtOnce];
        float2* patch = patches[view % 2];
        fillPatch(job, view, box, patch);
        const auto shadow = job.shadowOf(job.base.views[view], own);
        const float weight = job.weightOf(shadow);
        __syncthreads();
        if (box.w == 0) {
#pragma unroll
            for (int z = 0; z < depth; ++z) {
                sums[z] += weight * job.valueAt(view, {shadow.column, job.rowOf(shadow, corner.z + z)});
            }
            continue;
        }
        const float left = floorf(shadow.column);
        const float2 weights{weight * (left + 1 - shadow.column), weight * (shadow.column - left)};
        const float2* column = patch + (static_cast<int>(left) - box.x);
        const float first = job.rowOf(shadow, corner.z) - static_cast<float>(box.y);
#pragma unroll
        for (int z = 0; z < depth; ++z) {
            const float row = first + shadow.magnification * static_cast<float>(z);
            // Added to 2^23, a number's whole part is left in the lowest bits.
            const float raised = __fadd_rd(row, 0x1p23F);
            const float2* pixel = column + (__float_as_int(raised) - 0x4B000000) * box.z;
            const float share = row - (raised - 0x1p23F);
            sums[z] = fmaf(weights.x, fmaf(share, pixel[0].y, pixel[0].x), sums[z]);
            sums[z] = fmaf(weights.y, fmaf(share, pixel[1].y, pixel[1].x), sums[z]);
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
