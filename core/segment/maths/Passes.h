#pragma once

#include "core/segment/Kernels.h"

// The maximum spanning forest of the basins, by Borůvka's rounds over the voxels themselves: the graph of all
// neighbouring basins, which in noise is larger than the volume, is never stored. A pass is two neighbouring voxels,
// and its key is the lower of theirs, of height and index. Passes that share that voxel go by the other's order.

namespace voxloom::segment {

struct Clusters {
    /// The key of a cluster that has no neighbour, which no voxel exceeds.
    static constexpr std::uint64_t finished = ~std::uint64_t{0};

    Relief relief;
    LabelView labels;
    /// For each basin, the basin that stands for its cluster.
    Index* roots;
    /// For each root, the key of the highest pass out of its cluster.
    std::uint64_t* best;

    [[nodiscard]] VOXLOOM_HOST_DEVICE std::uint64_t keyAt(glm::ivec3 voxel) const {
        return keyOf(relief.sign * relief.image.value(voxel), indexOf(voxel, labels.shape));
    }

    /// Returns false once the voxel is known to have no pass, now or later.
    [[nodiscard]] VOXLOOM_HOST_DEVICE bool offerPassesAt(glm::ivec3 voxel) const {
        const Index basin = labels.at(voxel);
        const Index own = roots[basin];
        const std::uint64_t key = keyAt(voxel);
        // Most voxels lie below a pass that has been found already.
        if (const std::uint64_t found = shared::load(best[own]); key <= found) {
            return found != finished;
        }
        std::uint64_t highest = 0;
        relief.forNeighbours(voxel, [&](glm::ivec3 beside) {
            if (const Index other = labels.at(beside); other != basin && other != 0 && roots[other] != own) {
                highest = glm::max(highest, keyAt(beside));
            }
        });
        shared::raise(best[own], glm::min(highest, key));
        return highest != 0;
    }

    /// The basins at a cluster's best pass: its own, and the other.
    [[nodiscard]] VOXLOOM_HOST_DEVICE Link passOutOf(Index root) const {
        const glm::ivec3 voxel = voxelAt(numberInKey(best[root]), labels.shape);
        const Index basin = labels.at(voxel);
        const bool isOwn = roots[basin] == root;
        Index across = 0;
        relief.forNeighbours(voxel, [&](glm::ivec3 beside) {
            const Index other = labels.at(beside);
            if (across == 0 && other != 0 && (roots[other] == root) != isOwn && keyAt(beside) > best[root]) {
                across = other;
            }
        });
        return isOwn ? Link{basin, across} : Link{across, basin};
    }
};

template <class Runner>
std::vector<Link> findPasses(Runner& run, Device& device, Relief relief, LabelView labels, Index basins,
                             const Progress& progress) {
    const std::size_t size = std::size_t{basins} + 1;
    DeviceArray<Index> numbers(device);
    DeviceArray<std::uint64_t> wides(device);
    BitGrid open{nullptr, labels.shape};
    Index* roots = numbers.resize(3 * size + 1 + open.wordCount());
    open.words = run.fill(roots + 3 * size + 1, open.wordCount(), ~0U);
    Index* parents = roots + size;
    Index* targets = parents + size;
    Index* joined = run.fill(targets + size, 1, 0U);
    std::uint64_t* best = wides.resize(5 * size);
    // A cluster is taken in by another only once, so its pass is kept in its own place.
    std::uint64_t* keys = best + size;
    std::uint64_t* ends = keys + size;
    run.each(
        size, VOXLOOM_KERNEL(Index basin) {
            roots[basin] = parents[basin] = basin;
            best[basin] = basin == 0 ? Clusters::finished : 0;
            keys[basin] = ends[basin] = 0;
        });
    const Clusters clusters{relief, labels, roots, best};
    Index count = 0;
    for (Index earlier = noIndex; count != earlier && count + 1 < basins; count = numbers.toHost(3 * size)) {
        earlier = count;
        progress("Finding passes", std::log(basins / static_cast<double>(basins - count)) / std::log(basins));
        run.bits(open, VOXLOOM_KERNEL(glm::ivec3 voxel) { return open.has(voxel) && clusters.offerPassesAt(voxel); });
        run.each(
            size, VOXLOOM_KERNEL(Index root) {
                targets[root] = root;
                if (roots[root] == root && best[root] != 0 && best[root] != Clusters::finished) {
                    const Link pass = clusters.passOutOf(root);
                    targets[root] = roots[pass.second];
                    ends[root] = std::uint64_t{pass.first} << 32U | pass.second;
                }
            });
        run.each(
            size, VOXLOOM_KERNEL(Index root) {
                const Index target = targets[root];
                // Two clusters that chose each other chose the same pass.
                if (target != root && (targets[target] != root || target < root)) {
                    parents[root] = target;
                    keys[root] = best[root];
                    shared::add(*joined, 1U);
                }
                best[root] = target == root ? Clusters::finished : 0;
            });
        run.each(size, VOXLOOM_KERNEL(Index basin) { roots[basin] = Forest{parents}.rootOf(basin); });
    }

    std::uint64_t* sortedKeys = ends + size;
    std::uint64_t* sortedEnds = sortedKeys + size;
    run.sortDown(keys, ends, size, sortedKeys, sortedEnds);
    auto* links = reinterpret_cast<Link*>(roots);
    run.each(
        count, VOXLOOM_KERNEL(Index place) {
            links[place] = {static_cast<Index>(sortedEnds[place] >> 32U), static_cast<Index>(sortedEnds[place]),
                            valueInKey(sortedKeys[place])};
        });
    std::vector<Link> result(count);
    device.download(result.data(), links, count * sizeof(Link));
    return result;
}

} // namespace voxloom::segment
