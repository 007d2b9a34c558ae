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

/// Relief::height for every cell, with the way of reading chosen once. Every cell starts as the end of its own way.
template <class Read>
__device__ void loadTile(const segment::Relief& relief, glm::ivec3 corner, float* heights, unsigned short* next,
                         const Read& read) {
    using Tile = AscentTile;
    const glm::ivec3 shape = relief.shape();
    for (int column = threadIdx.x; column < Tile::area; column += runnerThreads) {
        const glm::ivec3 foot = corner + Tile::voxelOf(column);
        const glm::ivec3 nearest = glm::clamp(foot, glm::ivec3(0), shape - 1);
        unsigned insides = foot.x == nearest.x && foot.y == nearest.y ? ~0U : 0U;
        insides &= (foot.z < 0 ? ~1U : ~0U) & ((1U << min(shape.z - foot.z, 31)) - 1);
        const auto voxelIn = [&](int slice) {
            return glm::ivec3(nearest.x, nearest.y, min(max(foot.z + slice, 0), shape.z - 1));
        };
        if (relief.inside.exists()) {
#pragma unroll
            for (int slice = 0; slice < Tile::depth + 2; ++slice) {
                insides &= relief.inside.has(voxelIn(slice)) ? ~0U : ~(1U << slice);
            }
        }
#pragma unroll
        for (int slice = 0; slice < Tile::depth + 2; ++slice) {
            const float value = read(voxelIn(slice));
            const int cell = slice * Tile::area + column;
            heights[cell] = (insides >> slice & 1U) != 0 && isFinite(value) ? relief.sign * value : -segment::infinity;
            next[cell] = cell;
        }
    }
}

/// Whether one of the 26 cells around is as high.
__device__ inline bool isTied(const float* heights, int centre) {
    int equals = 0;
#pragma unroll
    for (int place = 0; place < 27; ++place) {
        const int step = (place / 9 - 1) * AscentTile::area + (place / 3 % 3 - 1) * AscentTile::pitch + place % 3 - 1;
        equals += heights[centre + step] == heights[centre] ? 1 : 0;
    }
    return equals > 1;
}

template <int Reach>
__global__ void __launch_bounds__(runnerThreads) ascendTiles(Tiling tiling, segment::FloodView flood) {
    using Tile = AscentTile;
    __shared__ float heights[Tile::cells];
    __shared__ unsigned short next[Tile::cells];
    const glm::ivec3 shape = flood.relief.shape();
    const glm::ivec3 corner = tiling.corner();
    const ImageView& image = flood.relief.image;
    if (image.voxels != nullptr) {
        loadTile(flood.relief, corner, heights, next,
                 [&](glm::ivec3 voxel) { return image.voxels[segment::indexOf(voxel, shape)]; });
    } else if (image.scale.steps > 0) {
        loadTile(flood.relief, corner, heights, next, [&](glm::ivec3 voxel) { return image.value(voxel); });
    } else {
        loadTile(flood.relief, corner, heights, next,
                 [&](glm::ivec3 voxel) { return tex3D<float>(image.texture, voxel.x, voxel.y, voxel.z); });
    }
    __syncthreads();

    const glm::ivec3 first = corner + glm::ivec3(threadIdx.x % 32, threadIdx.x / 32, 0);
    const int firstCell = Tile::area + (threadIdx.x / 32 + 1) * Tile::pitch + threadIdx.x % 32 + 1;
    const int slices = first.y < shape.y ? min(Tile::depth, shape.z - first.z) : 0;
    Candidate behind = highestAround<Reach, 1>(heights, firstCell - Tile::area);
    Candidate passed = highestAround<Reach, 1>(heights, firstCell);
    Candidate level = highestAround<Reach, 0>(heights, firstCell);
    unsigned insides = 0;
    unsigned ownFlats = 0;
    unsigned ownTies = 0;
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
        const bool isFlat = isFree && best.height <= own;
        const unsigned flats = __ballot_sync(~0U, isFlat);
        const unsigned ties = flats == 0 ? 0 : __ballot_sync(~0U, isFlat && isTied(heights, cell));
        // Lane n keeps the words of slice n.
        ownFlats = threadIdx.x % 32 == slice ? flats : ownFlats;
        ownTies = threadIdx.x % 32 == slice ? ties : ownTies;
    }
    if (const int slice = threadIdx.x % 32; slice < slices) {
        const std::uint32_t word = flood.flat.wordOf({corner.x, first.y, first.z + slice});
        flood.flat.words[word] = ownFlats;
        flood.tied.words[word] = ownTies;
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
