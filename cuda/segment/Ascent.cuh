#pragma once

// A block takes a tile with its border into shared memory. Each thread walks a column of it along z, and keeps the
// highest voxel of the slices behind, at and ahead of it. Ways are then followed within the tile, so that a link in
// global memory leads straight to a summit or out of the tile. Instructions bound its speed, more than memory.

#include "core/segment/maths/Flood.h"
#include "cuda/Runner.cuh"

namespace voxloom::cuda {

struct AscentTile {
    static constexpr int width = 32;
    static constexpr int height = runnerThreads / width;
    static constexpr int depth = 16;
    static constexpr int pitch = width + 2;
    static constexpr int area = pitch * (height + 2);
    static constexpr int cells = area * (depth + 2);

    __device__ static glm::ivec3 voxelOf(unsigned cell) {
        const unsigned slice = cell / area;
        const unsigned row = (cell - slice * area) / pitch;
        return glm::ivec3(cell - slice * area - row * pitch, row, slice) - 1;
    }
};

struct Candidate {
    float height;
    int cell;

    /// The earlier of equals stays.
    __device__ void take(const Candidate& later) { *this = later.height > height ? later : *this; }
};

/// Among the cells of one slice that are within reach of a voxel `Z` slices from it.
template <int Reach, int Z>
__device__ Candidate highestAround(const float* heights, int centre) {
    Candidate best{-segment::infinity, centre};
#pragma unroll
    for (int place = 0; place < 9; ++place) {
        if (segment::isWithinReach(place % 3 - 1, place / 3 - 1, Z, Reach)) {
            const int cell = centre + (place / 3 - 1) * AscentTile::pitch + place % 3 - 1;
            best.take({heights[cell], cell});
        }
    }
    return best;
}

template <int Reach>
__global__ void __launch_bounds__(runnerThreads) ascendTiles(Tiling tiling, segment::FloodView flood) {
    using Tile = AscentTile;
    __shared__ float heights[Tile::cells];
    __shared__ unsigned short next[Tile::cells];
    const glm::ivec3 shape = flood.relief.shape();
    const glm::ivec3 corner = tiling.corner();
    for (int column = threadIdx.x; column < Tile::area; column += runnerThreads) {
        const glm::ivec3 foot = corner + Tile::voxelOf(column);
#pragma unroll 6
        for (int slice = 0; slice < Tile::depth + 2; ++slice) {
            const glm::ivec3 voxel(foot.x, foot.y, foot.z + slice);
            const int cell = slice * Tile::area + column;
            heights[cell] = isVoxelOf(voxel, shape) ? flood.relief.height(voxel) : -segment::infinity;
            next[cell] = cell;
        }
    }
    __syncthreads();

    const glm::ivec3 first = corner + glm::ivec3(threadIdx.x % 32, threadIdx.x / 32, 0);
    const int firstCell = Tile::area + (threadIdx.x / 32 + 1) * Tile::pitch + threadIdx.x % 32 + 1;
    const int slices = first.y < shape.y ? min(Tile::depth, shape.z - first.z) : 0;
    Candidate behind = highestAround<Reach, 1>(heights, firstCell - Tile::area);
    Candidate passed = highestAround<Reach, 1>(heights, firstCell);
    Candidate level = highestAround<Reach, 0>(heights, firstCell);
    unsigned insides = 0;
#pragma unroll 4
    for (int slice = 0; slice < slices; ++slice) {
        const int cell = firstCell + slice * Tile::area;
        const glm::ivec3 voxel(first.x, first.y, first.z + slice);
        const Candidate ahead = highestAround<Reach, 1>(heights, cell + Tile::area);
        Candidate best = behind;
        best.take(level);
        best.take(ahead);
        behind = passed;
        passed = ahead;
        level = Reach == 3 ? ahead : highestAround<Reach, 0>(heights, cell + Tile::area);

        const float own = heights[cell];
        const bool isInside = own > -segment::infinity;
        const bool isFree = isInside && !(flood.pinned.exists() && flood.pinned.has(voxel));
        insides |= isInside ? 1U << slice : 0;
        if (isFree && best.height > own) {
            next[cell] = best.cell;
        }
        const unsigned flats = __ballot_sync(~0U, isFree && best.height <= own);
        if (threadIdx.x % 32 == 0) {
            flood.flat.words[flood.flat.wordOf(voxel)] = flats;
        }
    }
    __syncthreads();

    for (int slice = 0; slice < slices && first.x < shape.x; ++slice) {
        unsigned end = next[firstCell + slice * Tile::area];
        for (unsigned further = next[end]; further != end; further = next[end]) {
            end = further;
        }
        flood.links[segment::indexOf({first.x, first.y, first.z + slice}, shape)] =
            (insides >> slice & 1U) != 0 ? segment::indexOf(corner + Tile::voxelOf(end), shape) : segment::noIndex;
    }
}

} // namespace voxloom::cuda
