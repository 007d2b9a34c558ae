#pragma once

#include "core/data/network/Network.h"
#include "core/trace/maths/Template.h"

namespace voxloom::trace {

/// Nodes of mostly thin tubes that hang together near junctions.
struct Cluster {
    std::vector<int> nodes;
    /// Each link that leaves it, as its own node and the other.
    std::vector<std::pair<int, int>> exits;
    /// The numbers of those that its surroundings lie in, rising.
    std::vector<std::uint32_t> cells;
};

/// What no cluster takes, beside thick tubes and ends at the volume's faces.
struct FixedNodes {
    /// Balls of at least this radius. A smaller one is only a swelling of its tube.
    double leastSoma = 0;
    /// The branches through these places, for which the user vouches.
    std::vector<glm::vec3> seeds;
};

/// By their first cells. Nodes that hang together over more cells than that are no cluster.
[[nodiscard]] std::vector<Cluster> clustersOf(const Network& network, const Field& field, const FixedNodes& fixed,
                                              std::size_t mostCells);

} // namespace voxloom::trace
