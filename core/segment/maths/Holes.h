#pragma once

#include "core/segment/Kernels.h"

// The background's connected pieces, by a forest of its runs along x. A run lies within one word of the BitGrid, and is
// known by its first voxel.

namespace voxloom::segment {

struct BackgroundRuns {
    BitGrid inside;

    /// The bits of a word's voxels that are background.
    [[nodiscard]] VOXLOOM_HOST_DEVICE std::uint32_t bitsAt(glm::ivec3 first) const {
        const int length = inside.shape.x - first.x;
        return ~inside.words[inside.wordOf(first)] & (length < 32 ? (1U << length) - 1 : ~0U);
    }
    [[nodiscard]] VOXLOOM_HOST_DEVICE Index runAt(glm::ivec3 first, int bit) const {
        const std::uint32_t before = ~bitsAt(first) & ((1U << bit) - 1);
        return indexOf(first, inside.shape) + (before != 0 ? highestBit(before) + 1 : 0);
    }
    /// Calls `visit(first bit, length)` for each run of set bits.
    template <class Visit>
    VOXLOOM_HOST_DEVICE static void forRuns(std::uint32_t bits, const Visit& visit) {
        std::uint32_t ends = bits & ~(bits >> 1U);
        for (std::uint32_t starts = bits & ~(bits << 1U); starts != 0; starts &= starts - 1, ends &= ends - 1) {
            visit(lowestBit(starts), lowestBit(ends) - lowestBit(starts) + 1);
        }
    }
};

/// Holes are the pieces of no more than `largest` voxels that reach no edge.
template <class Runner>
void fillBackgroundHoles(Runner& run, BitGrid inside, bool bySlices, Index largest, BitGrid mask, Index* parents,
                         Index* sizes) {
    const BackgroundRuns runs{inside};
    const glm::ivec3 shape = inside.shape;
    const Forest forest{parents};
    const int axes = bySlices || shape.z == 1 ? 2 : 3;
    run.each(
        inside.wordCount(), VOXLOOM_KERNEL(Index word) {
            const glm::ivec3 first = inside.firstVoxelOf(word);
            BackgroundRuns::forRuns(runs.bitsAt(first), [&](int bit, int /*length*/) {
                const Index own = indexOf(first, shape) + bit;
                parents[own] = own;
                sizes[own] = 0;
            });
        });
    run.each(
        inside.wordCount(), VOXLOOM_KERNEL(Index word) {
            const glm::ivec3 first = inside.firstVoxelOf(word);
            const std::uint32_t bits = runs.bitsAt(first);
            if (const glm::ivec3 left = first - glm::ivec3(32, 0, 0);
                left.x >= 0 && (bits & runs.bitsAt(left) >> 31U) != 0) {
                forest.join(runs.runAt(first, 0), runs.runAt(left, 31));
            }
            for (int axis = 1; axis < axes; ++axis) {
                glm::ivec3 earlier = first;
                BackgroundRuns::forRuns(
                    --earlier[axis] >= 0 ? bits & runs.bitsAt(earlier) : 0,
                    [&](int bit, int /*length*/) { forest.join(runs.runAt(first, bit), runs.runAt(earlier, bit)); });
            }
        });
    run.each(
        inside.wordCount(), VOXLOOM_KERNEL(Index word) {
            const glm::ivec3 first = inside.firstVoxelOf(word);
            const bool isOuter =
                first.y == 0 || first.y == shape.y - 1 || (axes == 3 && (first.z == 0 || first.z == shape.z - 1));
            BackgroundRuns::forRuns(runs.bitsAt(first), [&](int bit, int length) {
                // Once it is too large, counting stops, so that threads do not queue at the open background's root.
                Index& size = sizes[forest.rootOf(indexOf(first, shape) + bit)];
                if (isOuter || first.x + bit == 0 || first.x + bit + length == shape.x) {
                    shared::raise(size, largest + 1);
                } else if (shared::load(size) <= largest) {
                    shared::add(size, static_cast<Index>(length));
                }
            });
        });
    run.each(
        inside.wordCount(), VOXLOOM_KERNEL(Index word) {
            const glm::ivec3 first = inside.firstVoxelOf(word);
            std::uint32_t filled = 0;
            BackgroundRuns::forRuns(runs.bitsAt(first), [&](int bit, int length) {
                filled |=
                    sizes[forest.rootOf(indexOf(first, shape) + bit)] <= largest ? ~0U >> (32 - length) << bit : 0;
            });
            inside.words[word] |= filled & (mask.exists() ? mask.words[word] : ~0U);
        });
}

} // namespace voxloom::segment
