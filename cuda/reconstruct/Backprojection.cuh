#pragma once

// A block sums a tile of 64 x 64 voxels, and a thread 16 of them. For a batch of views, the stretch of each row that
// the tile falls on goes into shared memory as straight lines, so that one 8-byte read gives a voxel its interpolated
// value at full precision. Those reads bound the speed.

#include "core/reconstruct/maths/Views.h"
#include "cuda/Runner.cuh"

namespace voxloom::cuda {

inline constexpr int tileSide = 64;
inline constexpr int tileThreads = 16;
inline constexpr int tileShare = tileSide / tileThreads;
/// The tile's diagonal, and a little more.
inline constexpr int stretchLength = 96;
inline constexpr int viewsInBatch = 32;

__global__ void __launch_bounds__(tileThreads* tileThreads)
    backprojectTiles(reconstruct::Backprojection job, Tiling tiling) {
    // Each is a value at the stretch's start, and a slope.
    __shared__ float2 lines[viewsInBatch][stretchLength];
    // A view's way, and where the tile's first voxel falls in its stretch.
    __shared__ float4 views[viewsInBatch];

    const glm::ivec3 corner = tiling.corner();
    const glm::vec2 first = glm::ivec2(job.block.corner + corner) - job.middle;
    const int lane = threadIdx.x % 32;
    const glm::ivec2 own(threadIdx.x % tileThreads, threadIdx.x / tileThreads);
    float sums[tileShare][tileShare] = {};

    for (int batch = 0; batch < job.viewCount; batch += viewsInBatch) {
        const int count = min(viewsInBatch, job.viewCount - batch);
        __syncthreads();
        for (int number = threadIdx.x / 32; number < count; number += tileThreads * tileThreads / 32) {
            const reconstruct::View view = job.views[batch + number];
            const float place = view.middle + glm::dot(view.way, first);
            const float start = floorf(place + (tileSide - 1) * (fminf(view.way.x, 0) + fminf(view.way.y, 0))) - 1;
            if (lane == 0) {
                views[number] = {view.way.x, view.way.y, place - start, 0};
            }
            const float* row = job.rowOf(corner.z, batch + number);
            const auto at = [&](unsigned index) {
                return index < static_cast<unsigned>(job.length) ? __ldg(row + index) : 0.0F;
            };
#pragma unroll
            for (int step = lane; step < stretchLength; step += 32) {
                const float value = at(static_cast<int>(start) + step);
                const float slope = at(static_cast<int>(start) + step + 1) - value;
                lines[number][step] = {value - slope * static_cast<float>(step), slope};
            }
        }
        __syncthreads();
#pragma unroll 2
        for (int number = 0; number < count; ++number) {
            const float4 view = views[number];
            const float base = view.z + view.x * static_cast<float>(own.x) + view.y * static_cast<float>(own.y);
#pragma unroll
            for (int y = 0; y < tileShare; ++y) {
#pragma unroll
                for (int x = 0; x < tileShare; ++x) {
                    const float place = base + view.y * (y * tileThreads) + view.x * (x * tileThreads);
                    // Added to 2^23, a number's whole part is left in the lowest bits.
                    const float2 line = lines[number][__float_as_uint(__fadd_rd(place, 0x1p23F)) - 0x4B000000U];
                    sums[y][x] += line.x + line.y * place;
                }
            }
        }
    }
#pragma unroll
    for (int part = 0; part < tileShare * tileShare; ++part) {
        const glm::ivec3 voxel =
            corner + glm::ivec3(own + tileThreads * glm::ivec2(part % tileShare, part / tileShare), 0);
        if (isVoxelOf(voxel, job.block.shape)) {
            job.target.set(job.block.corner + voxel, sums[part / tileShare][part % tileShare]);
        }
    }
}

} // namespace voxloom::cuda
