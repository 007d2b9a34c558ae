#pragma once

#include "core/segment/maths/Flood.h"

// The watershed of Flood.h for one block of a volume. A way is followed for as long as it is certain, and the waves on
// plateaus are numbered, so that other blocks can tell where theirs come sooner.

namespace voxloom::segment {

struct BlockView {
    Relief relief;
    Block core;
    Block known;
    Index* links;
    BitGrid flat;
    BitGrid claimed;
    /// Zero for a voxel that is not flat.
    LabelView waves;
    Index* queue;
    Index* queued;

    [[nodiscard]] VOXLOOM_HOST_DEVICE Block ring() const { return core.grown(glm::ivec3(1)); }

    /// Links a voxel to its highest neighbour, and returns whether it is flat.
    [[nodiscard]] VOXLOOM_HOST_DEVICE bool ascend(glm::ivec3 voxel, BitGrid pinned) const {
        const float own = relief.height(voxel);
        const bool climbs = own > -infinity && known.contains(voxel) && !(pinned.exists() && pinned.has(voxel));
        glm::ivec3 best = voxel;
        float highest = own;
        if (climbs) {
            relief.forNeighbours(voxel, [&](glm::ivec3 beside) {
                if (const float height = relief.height(beside); height > highest) {
                    highest = height;
                    best = beside;
                }
            });
        }
        links[indexOf(voxel, flat.shape)] = own > -infinity ? indexOf(best, flat.shape) : noIndex;
        const bool isFlat = climbs && best == voxel;
        waves.set(voxel, isFlat ? noIndex : 0);
        return isFlat;
    }

    VOXLOOM_HOST_DEVICE void reach(glm::ivec3 voxel, Index wave) const {
        if (flat.has(voxel) && claimed.claim(voxel)) {
            waves.set(voxel, wave);
            queue[shared::add(*queued, 1U)] = indexOf(voxel, flat.shape);
        }
    }

    VOXLOOM_HOST_DEVICE void start(glm::ivec3 voxel) const {
        bool hasExit = false;
        relief.forNeighbours(voxel, [&](glm::ivec3 beside) {
            hasExit = hasExit ||
                      (known.contains(beside) && !flat.has(beside) && relief.height(beside) == relief.height(voxel));
        });
        if (hasExit) {
            reach(voxel, 1);
        }
    }

    /// To its first neighbour of the wave before.
    VOXLOOM_HOST_DEVICE void linkAcross(glm::ivec3 voxel) const {
        Index link = noIndex;
        relief.forNeighbours(voxel, [&](glm::ivec3 beside) {
            if (link == noIndex && waves.at(beside) + 1 == waves.at(voxel) &&
                relief.height(beside) == relief.height(voxel)) {
                link = indexOf(beside, flat.shape);
            }
        });
        links[indexOf(voxel, flat.shape)] = link;
    }
};

template <class Runner>
void numberWaves(Runner& run, Device& device, BlockView view, std::span<const FlatVoxel> seeds,
                 const DeviceArray<Index>& counter, const Progress& progress) {
    run.each(
        view.flat.wordCount(),
        VOXLOOM_KERNEL(Index word) { view.flat.forEachIn(word, [&](glm::ivec3 voxel) { view.start(voxel); }); });
    const DeviceArray<FlatVoxel> onDevice(device, seeds);
    std::size_t seeded = 0;
    for (Index wave = 1, done = 0;; ++wave) {
        const FlatVoxel* next = onDevice.data() + seeded;
        const std::size_t count = std::ranges::upper_bound(seeds, wave, {}, &FlatVoxel::wave) - seeds.begin() - seeded;
        run.each(count, VOXLOOM_KERNEL(Index seed) { view.reach(voxelAt(next[seed].voxel, view.flat.shape), wave); });
        seeded += count;
        const Index end = counter.toHost(0);
        if (end == done && seeded == seeds.size()) {
            return;
        }
        progress("Crossing plateaus", 0);
        run.each(
            end - done, VOXLOOM_KERNEL(Index place) {
                view.relief.forNeighbours(voxelAt(view.queue[done + place], view.flat.shape),
                                          [&](glm::ivec3 beside) { view.reach(beside, wave + 1); });
            });
        done = end;
    }
}

/// Links the plateaus of the core, joins its flat summits, and lists the flat voxels at its faces.
template <class Runner>
std::vector<FlatVoxel> linkPlateaus(Runner& run, Device& device, BlockView view, std::size_t flats,
                                    const DeviceArray<Index>& counter) {
    const Block inner{view.core.corner + 1, glm::max(view.core.shape - 2, 0)};
    DeviceArray<FlatVoxel> listed(device);
    FlatVoxel* atFaces = listed.resize(std::min(flats, view.ring().voxelCount() - inner.voxelCount()));
    run.fill(view.queued, 1, 0U);
    // From here on, the claimed voxels are the flat summits.
    run.each(
        view.flat.wordCount(), VOXLOOM_KERNEL(Index word) {
            std::uint32_t summits = 0;
            view.flat.forEachIn(word, [&](glm::ivec3 voxel) {
                const Index wave = view.waves.at(voxel);
                if (view.ring().contains(voxel) && !inner.contains(voxel)) {
                    atFaces[shared::add(*view.queued, 1U)] = {indexOf(voxel, view.flat.shape), wave};
                }
                if (wave != noIndex && view.core.contains(voxel)) {
                    view.linkAcross(voxel);
                }
                summits |= wave == noIndex && view.ring().contains(voxel) ? BitGrid::bitOf(voxel) : 0;
            });
            view.claimed.words[word] = summits;
        });
    const FloodView flood{view.relief, view.links, view.claimed};
    run.each(
        view.flat.wordCount(), VOXLOOM_KERNEL(Index word) {
            flood.flat.forEachIn(word, [&](glm::ivec3 voxel) { joinSummit(flood, voxel); });
        });
    listed.resize(counter.toHost(0));
    return listed.toHost();
}

template <class Runner>
Pieces floodPieces(Runner& run, Device& device, Relief relief, const BlockFlood& block, Index* links, LabelView labels,
                   const Progress& progress) {
    const glm::ivec3 shape = relief.shape();
    const std::size_t words = BitGrid{nullptr, shape}.wordCount();
    DeviceArray<std::uint32_t> bits(device);
    DeviceArray<Index> ranks(device);
    DeviceArray<Index> list(device);
    DeviceArray<Index> counter(device);
    const BitGrid flat{run.fill(bits.resize(2 * words), 2 * words, 0U), shape};
    const BlockView climbing{relief, block.core, block.known,
                             links,  flat,       {flat.words + words, shape},
                             labels, nullptr,    run.fill(counter.resize(1), 1, 0U)};
    const BitGrid pinned = block.pinned;
    run.bits(flat, VOXLOOM_KERNEL(glm::ivec3 voxel) { return climbing.ascend(voxel, pinned); });
    const Index flats = rankBits(run, flat, ranks);
    BlockView view = climbing;
    view.queue = list.resize(flats);
    numberWaves(run, device, view, block.seeds, counter, progress);
    Pieces pieces{.flats = linkPlateaus(run, device, view, flats, counter)};

    // From here on, the flat voxels are the ends of the ways.
    const Block ring = view.ring();
    run.fill(flat.words, words, 0U);
    run.voxels(
        shape, VOXLOOM_KERNEL(glm::ivec3 voxel) {
            if (const Index end = ring.contains(voxel) ? endOfWay(links, indexOf(voxel, shape), 2) : noIndex;
                end != noIndex) {
                static_cast<void>(flat.claim(voxelAt(end, shape)));
            }
        });
    const Index count = rankBits(run, flat, ranks);
    const Numbering numbering{{relief, links, flat}, ranks.data(), nullptr, 0, 0};
    DeviceArray<float> values(device);
    Index* ends = list.resize(count);
    float* heights = values.resize(count);
    run.each(
        words, VOXLOOM_KERNEL(Index word) {
            flat.forEachIn(word, [&](glm::ivec3 voxel) {
                const Index piece = numbering.basinOf(indexOf(voxel, shape));
                ends[piece - 1] = indexOf(voxel, shape);
                heights[piece - 1] = relief.height(voxel);
            });
        });
    run.voxels(
        shape, VOXLOOM_KERNEL(glm::ivec3 voxel) {
            labels.set(voxel, ring.contains(voxel) ? numbering.follow(indexOf(voxel, shape), 2) : 0);
        });
    pieces.ends = list.toHost();
    pieces.heights = values.toHost();
    return pieces;
}

template <class Runner>
void keepBlockLabels(Runner& run, LabelView labels, Block block, Index* output) {
    run.voxels(
        labels.shape, VOXLOOM_KERNEL(glm::ivec3 voxel) {
            if (block.contains(voxel)) {
                output[offsetOf(voxel - block.corner, block.shape)] = labels.at(voxel);
            } else {
                labels.set(voxel, 0);
            }
        });
}

} // namespace voxloom::segment
