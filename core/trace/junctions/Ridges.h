#pragma once

#include "core/data/network/Network.h"
#include "core/trace/junctions/AscentTree.h"

// The ridge lines of an image: from each pass up to the summits on its two sides, by steepest ascent, as in discrete
// Morse graph reconstruction. They depend on no starting point, and on no order of the axes.

namespace voxloom::trace {

struct Ridges {
    /// That of a pass.
    struct Link {
        int first = 0;
        int second = 0;
        float height = 0;
        /// It lies in the dark between two tubes, and not in a dim one.
        bool isGap = false;
    };

    /// In the tracer's space, with a node for each voxel along them, and as its radius the half width there, after the
    /// smoothing.
    Network network;
    /// For each node.
    std::vector<bool> isBright;
    /// The nodes of the voxels that had to be joined.
    std::vector<int> terminals;
    std::vector<Link> passes;
};

/// The ridges that join some voxels, with their bright branches of at least a length in voxels, and their bright loops.
/// Nothing if no way joins them.
[[nodiscard]] std::optional<Ridges> ridgesOf(const ClusterAscents& ascents, glm::vec3 sides,
                                             std::span<const int> terminals, float shortestBranch);

} // namespace voxloom::trace
