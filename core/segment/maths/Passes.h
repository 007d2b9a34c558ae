#pragma once

#include "core/compute/PairTable.h"
#include "core/segment/Kernels.h"

// The maximum spanning forest of the basins, by Borůvka's rounds. In noise the graph of neighbouring basins is larger
// than the volume, so rounds go over the voxels themselves until the clusters are few enough for a table of their
// borders. A pass is two neighbouring voxels, and its key is the lower of theirs, of height and index. Passes that
// share that voxel go by the other's order.

namespace voxloom::segment {

/// Clusters have about 15 neighbours, and share each border with one.
inline constexpr std::size_t entriesForCluster = 16;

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

    /// Offers the passes to the later neighbours, those into one basin together.
    VOXLOOM_HOST_DEVICE void offerBordersAt(glm::ivec3 voxel, const PairTable& borders) const {
        const Index basin = labels.at(voxel);
        if (basin == 0) {
            return;
        }
        constexpr int later = 13;
        const auto stepTo = [](int number) { return neighbourStep(number + 14); };
        std::array<Index, later> others{};
        Index across = 0;
        VOXLOOM_UNROLL
        for (int number = 0; number < later; ++number) {
            const glm::ivec3 step = stepTo(number);
            if (isWithinReach(step.x, step.y, step.z, relief.reach) && isVoxelOf(voxel + step, labels.shape)) {
                const Index other = labels.at(voxel + step);
                others[number] = other != basin ? other : 0;
                across = glm::max(across, others[number]);
            }
        }
        if (across == 0) {
            return;
        }
        // All are read before any is used, so that a GPU's thread waits only once.
        std::array<float, later> heights{};
        VOXLOOM_UNROLL
        for (int number = 0; number < later; ++number) {
            heights[number] = relief.sign * relief.image.value(others[number] != 0 ? voxel + stepTo(number) : voxel);
        }
        const std::uint64_t key = keyAt(voxel);
        const Index own = roots[basin];
        while (across != 0) {
            float height = -infinity;
            int highest = 0;
            Index next = 0;
            VOXLOOM_UNROLL
            for (int number = 0; number < later; ++number) {
                const bool isHigher = others[number] == across && heights[number] >= height;
                height = isHigher ? heights[number] : height;
                highest = isHigher ? number : highest;
                next = others[number] < across ? glm::max(next, others[number]) : next;
            }
            if (const Index other = roots[across]; other != own) {
                borders.offer(own, other, glm::min(keyOf(height, indexOf(voxel + stepTo(highest), labels.shape)), key));
            }
            across = next;
        }
    }

    VOXLOOM_HOST_DEVICE void offerBorder(PairTable::Entry border) const {
        const Index first = roots[border.pair >> 32U];
        const Index second = roots[static_cast<Index>(border.pair)];
        if (first != second) {
            shared::raise(best[first], border.key);
            shared::raise(best[second], border.key);
        }
    }

    /// The higher voxel of a cluster's best pass, and the cluster across that.
    [[nodiscard]] VOXLOOM_HOST_DEVICE Link passOutOf(Index root) const {
        const glm::ivec3 voxel = voxelAt(numberInKey(best[root]), labels.shape);
        const Index cluster = roots[labels.at(voxel)];
        Link pass{noIndex};
        relief.forNeighbours(voxel, [&](glm::ivec3 beside) {
            const Index other = labels.at(beside);
            if (pass.first == noIndex && other != 0 && (roots[other] == root) != (cluster == root) &&
                keyAt(beside) > best[root]) {
                pass = {indexOf(beside, labels.shape), cluster == root ? roots[other] : cluster};
            }
        });
        return pass;
    }
};

/// Gives each cluster its best pass, from the voxels or, once there is one, from the table.
template <class Runner>
class PassSearch {
public:
    PassSearch(Runner& run, Device& device, Clusters clusters)
        : run_(&run), clusters_(clusters), words_(device), entries_(device), open_{nullptr, clusters.labels.shape},
          mostClusters_(Grid{open_.shape}.voxelCount() / 256) {
        open_.words = run.fill(words_.resize(open_.wordCount() + 1), open_.wordCount(), ~0U);
    }

    void offerPasses(std::size_t clusterCount) {
        if (!isTabled_ && clusterCount <= mostClusters_) {
            isTabled_ = tabulate(clusterCount);
            mostClusters_ = clusterCount / 4;
        }
        const Clusters clusters = clusters_;
        const BitGrid open = open_;
        if (isTabled_) {
            const PairTable::Entry* entries = entries_.data();
            run_->each(entries_.size(), VOXLOOM_KERNEL(Index place) { clusters.offerBorder(entries[place]); });
        } else {
            run_->bits(
                open, VOXLOOM_KERNEL(glm::ivec3 voxel) { return open.has(voxel) && clusters.offerPassesAt(voxel); });
        }
    }

    /// Returns whether every border found room.
    bool tabulate(std::size_t clusterCount) {
        const std::size_t size = entriesForCluster * clusterCount;
        const PairTable borders{run_->fill(entries_.resize(size), size, PairTable::Entry{}), static_cast<Index>(size),
                                run_->fill(open_.words + open_.wordCount(), 1, 0U)};
        const Clusters clusters = clusters_;
        const BitGrid open = open_;
        run_->voxels(open.shape, VOXLOOM_KERNEL(glm::ivec3 voxel) { clusters.offerBordersAt(voxel, borders); });
        return words_.toHost(open.wordCount()) == 0;
    }

private:
    Runner* run_;
    Clusters clusters_;

    DeviceArray<std::uint32_t> words_;
    DeviceArray<PairTable::Entry> entries_;
    /// The voxels that may still have a pass.
    BitGrid open_;
    /// For which a table is worth trying.
    std::size_t mostClusters_;
    bool isTabled_ = false;
};

template <class Runner>
Passes findPasses(Runner& run, Device& device, Relief relief, LabelView labels, Index basins,
                  const Progress& progress) {
    const std::size_t size = std::size_t{basins} + 1;
    DeviceArray<Index> numbers(device);
    DeviceArray<std::uint64_t> keyStorage(device);
    Index* roots = numbers.resize(3 * size + 1);
    Index* parents = roots + size;
    Index* targets = parents + size;
    Index* joined = run.fill(targets + size, 1, 0U);
    std::uint64_t* best = keyStorage.resize(5 * size);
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
    PassSearch search(run, device, clusters);
    Index count = 0;
    for (Index earlier = noIndex; count != earlier && count + 1 < basins; count = numbers.toHost(3 * size)) {
        earlier = count;
        progress("Finding passes", std::log(basins / static_cast<double>(basins - count)) / std::log(basins));
        search.offerPasses(basins - count);
        run.each(
            size, VOXLOOM_KERNEL(Index root) {
                targets[root] = root;
                if (roots[root] == root && best[root] != 0 && best[root] != Clusters::finished) {
                    const Link pass = clusters.passOutOf(root);
                    targets[root] = pass.second;
                    ends[root] = pass.first;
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
            const std::uint64_t key = sortedKeys[place];
            const auto higher = static_cast<Index>(sortedEnds[place]);
            Index rank = place;
            for (Index other = place; other > 0 && sortedKeys[other - 1] == key; --other) {
                rank -= sortedEnds[other - 1] > higher ? 1 : 0;
            }
            for (Index other = place + 1; other < count && sortedKeys[other] == key; ++other) {
                rank += sortedEnds[other] < higher ? 1 : 0;
            }
            links[rank] = {labels.at(voxelAt(numberInKey(key), labels.shape)), labels.at(voxelAt(higher, labels.shape)),
                           valueInKey(key)};
            keys[rank] = key << 32U | higher;
        });
    Passes result{std::vector<Link>(count), std::vector<std::uint64_t>(count)};
    device.download(result.links.data(), links, count * sizeof(Link));
    device.download(result.voxels.data(), keys, count * sizeof(std::uint64_t));
    return result;
}

} // namespace voxloom::segment
