#pragma once

#include "core/trace/junctions/Ascents.h"

#include <span>

namespace voxloom::trace {

/// One cluster's part of the Ascents.
struct ClusterAscents {
    std::span<const AscentVoxel> voxels;
    std::span<const glm::ivec2> passes;
    /// The number that these give to its first voxel. All else counts from that one.
    int first = 0;
};

/// The step over which a ridge goes from one summit to another.
struct Pass {
    /// The lower side first.
    int first = 0;
    int second = 0;
    float height = 0;
    /// That of the lower of the highest summits on its two sides; or its own, if higher ground joins the sides.
    float summit = 0;
};

/// The ways of steepest ascent from all voxels, joined over their highest passes into one tree.
struct AscentTree {
    /// For each voxel, the next toward the root. The root is its own.
    std::vector<int> parents;
    /// Whether a way leads from it to the root.
    std::vector<bool> isJoined;
    /// The highest pass between each two summits, the highest first: those in the tree, and the others.
    std::vector<Pass> joining;
    std::vector<Pass> closing;
};

[[nodiscard]] AscentTree ascentTreeOf(const ClusterAscents& ascents, int root);

} // namespace voxloom::trace
