#pragma once

#include "core/data/network/Network.h"

namespace voxloom {

/// A tube from one end, junction, soma or root to the next.
struct Branch {
    /// From the end that is nearer the root.
    std::vector<int> nodes;
    /// 1 at a root, and one more after each junction.
    int order = 1;
    int piece = 0;
    /// The number of the branch that it leaves, or -1.
    int parent = -1;
    /// 1 at a tip, and one more where two of the same order meet.
    int strahler = 1;
    double length = 0;
    double meanRadius = 0;
    double leastRadius = 0;
    /// The shortest way from the root to its last node.
    double pathDistance = 0;
    /// Its length over its chord; nothing for a ring.
    std::optional<double> tortuosity;
    /// Where it forks in two, in degrees: between the first links of those branches, and between their chords.
    std::optional<double> localAngle;
    std::optional<double> remoteAngle;
};

struct Topology {
    std::vector<Branch> branches;
    std::size_t pieces = 0;
    int loops = 0;
};

/// Each comes after the one that it leaves.
[[nodiscard]] std::vector<Branch> branchesOf(const Network& network);
/// The branches, with the counts that the same search for the pieces gives.
[[nodiscard]] Topology topologyOf(const Network& network);
/// The number of the branch that has this link, or else their count.
[[nodiscard]] std::size_t branchWith(const std::vector<Branch>& branches, int first, int second);
/// The length and the mean radius of them all.
[[nodiscard]] Branch totalOf(const std::vector<Branch>& branches);

} // namespace voxloom
