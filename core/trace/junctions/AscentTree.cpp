#include "core/trace/junctions/AscentTree.h"

#include "core/compute/Forest.h"

#include <algorithm>
#include <utility>

namespace voxloom::trace {
namespace {

/// The voxels that climb to one summit.
struct Basins {
    std::vector<int> ofVoxels;
    std::vector<float> summits;
};

Basins basinsOf(std::span<const AscentVoxel> voxels, std::span<const int> parents) {
    Basins basins{std::vector(parents.size(), -1)};
    for (int voxel = 0; voxel < std::ssize(parents); ++voxel) {
        int known = voxel;
        while (basins.ofVoxels[known] < 0 && parents[known] != known) {
            known = parents[known];
        }
        if (basins.ofVoxels[known] < 0) {
            basins.ofVoxels[known] = static_cast<int>(basins.summits.size());
            basins.summits.push_back(voxels[known].height);
        }
        for (int below = voxel; below != known; below = parents[below]) {
            basins.ofVoxels[below] = basins.ofVoxels[known];
        }
    }
    return basins;
}

std::vector<Pass> highestFirst(const ClusterAscents& ascents) {
    std::vector<Pass> passes(ascents.passes.size());
    std::ranges::transform(ascents.passes, passes.begin(), [&](glm::ivec2 sides) {
        sides -= ascents.first;
        return Pass{sides.x, sides.y, ascents.voxels[sides.x].height};
    });
    std::ranges::stable_sort(passes, std::greater(), [&](const Pass& pass) {
        return std::pair(pass.height, ascents.voxels[pass.second].height);
    });
    return passes;
}

/// Turns the parents toward a root, over the joining passes.
void hangFrom(int root, AscentTree& tree, const Basins& basins) {
    // For each basin, the steps into the next.
    std::vector<std::vector<std::pair<int, int>>> exits(basins.summits.size());
    for (const Pass& pass : tree.joining) {
        exits[basins.ofVoxels[pass.first]].emplace_back(pass.first, pass.second);
        exits[basins.ofVoxels[pass.second]].emplace_back(pass.second, pass.first);
    }
    std::vector<bool> isReached(exits.size());
    for (std::vector waiting{std::pair(root, root)}; !waiting.empty();) {
        auto [parent, voxel] = waiting.back();
        waiting.pop_back();
        if (const int basin = basins.ofVoxels[voxel]; !isReached[basin]) {
            isReached[basin] = true;
            std::ranges::copy(exits[basin], std::back_inserter(waiting));
            // The way up to the summit is reversed.
            while (tree.parents[voxel] != voxel) {
                const int above = std::exchange(tree.parents[voxel], parent);
                parent = std::exchange(voxel, above);
            }
            tree.parents[voxel] = parent;
        }
    }
    tree.isJoined.resize(tree.parents.size());
    for (std::size_t voxel = 0; voxel < tree.parents.size(); ++voxel) {
        tree.isJoined[voxel] = isReached[basins.ofVoxels[voxel]];
    }
}

} // namespace

AscentTree ascentTreeOf(const ClusterAscents& ascents, int root) {
    AscentTree tree{std::vector<int>(ascents.voxels.size())};
    std::ranges::transform(ascents.voxels, tree.parents.begin(),
                           [&](const AscentVoxel& voxel) { return voxel.above - ascents.first; });
    const Basins basins = basinsOf(ascents.voxels, tree.parents);
    auto sets = countingTo(basins.summits.size());
    const Forest forest{sets.data()};
    auto summits = basins.summits;
    for (Pass& pass : highestFirst(ascents)) {
        const auto one = forest.rootOf(basins.ofVoxels[pass.first]);
        const auto other = forest.rootOf(basins.ofVoxels[pass.second]);
        pass.summit = one == other ? pass.height : std::min(summits[one], summits[other]);
        (one == other ? tree.closing : tree.joining).push_back(pass);
        summits[one] = summits[other] = std::max(summits[one], summits[other]);
        forest.join(one, other);
    }
    hangFrom(root, tree, basins);
    return tree;
}

} // namespace voxloom::trace
