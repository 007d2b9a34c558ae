#pragma once

#include "core/base/Grid.h"
#include "core/data/Pose.h"

#include <optional>
#include <vector>

namespace voxloom {

/// Why a tracer went no further.
enum class EndReason : std::uint8_t { None, Cost, Edge, Joined, Cut };

struct Node {
    glm::dvec3 position{0};
    double radius = 0;
    float cost = 0;
    EndReason stop = EndReason::None;
    std::vector<int> neighbours;
    /// The candidate that won there, for a node that was traced.
    std::optional<Pose> pose;
    /// As SWC numbers a soma, an axon and so on. The tracer leaves it 0, for "undefined".
    int type = 0;
};

/// A place on a link.
struct Spot {
    /// The nearer end, and the other.
    int node = 0;
    int other = 0;
    glm::dvec3 position{0};
};

/// Where the point of a segment that is nearest to another point lies, from 0 to 1.
[[nodiscard]] double shareNearest(glm::dvec3 from, glm::dvec3 to, glm::dvec3 point);

/// Centrelines as a graph, which may have loops.
struct Network {
    std::vector<Node> nodes;
    /// The nodes that their pieces hang from, where that was chosen.
    std::vector<int> roots;

    void link(int first, int second);
    void unlink(int first, int second);
    [[nodiscard]] double distance(int first, int second) const {
        return glm::distance(nodes[first].position, nodes[second].position);
    }
    /// `visit(first, second)` once for each link, and with the same node twice for each that has none.
    template <class Visit>
    void forEachLink(const Visit& visit) const {
        for (int node = 0; node < std::ssize(nodes); ++node) {
            if (nodes[node].neighbours.empty()) {
                visit(node, node);
            }
            for (const int other : nodes[node].neighbours) {
                if (node < other) {
                    visit(node, other);
                }
            }
        }
    }
    [[nodiscard]] double length() const;
    /// The nodes from one, through its neighbour, to the next that is an end, a junction or a root.
    [[nodiscard]] std::vector<int> walk(int from, int through) const;
    [[nodiscard]] double lengthOf(const std::vector<int>& path) const;
    /// The nodes of each connected piece, with its root, or else its thickest end, first.
    [[nodiscard]] std::vector<std::vector<int>> pieces() const;
    [[nodiscard]] int loopCount() const;

    /// Whether a way of at most this length leads from one node to the other.
    [[nodiscard]] bool areNear(int first, int second, double length) const;
    /// The nearest place on the axis of a tube whose wall comes within `margin` of a point.
    [[nodiscard]] std::optional<Spot> spotNear(glm::dvec3 point, double margin) const;
    [[nodiscard]] Box bounds() const;

    /// Radii are multiplied by `radiusScale`.
    void transform(const glm::dmat4& matrix, double radiusScale);
    /// Cuts each loop where its cost is highest, and returns how many there were.
    int cutLoops();
    /// Removes the nodes that have no neighbour, except somata, and numbers the others anew.
    void dropLoneNodes();
    /// The same graph, with the nodes of each tube next to each other in memory, where a walk is several times as fast.
    [[nodiscard]] Network alongTubes() const;
};

struct Branch {
    /// From the end that is nearer the root.
    std::vector<int> nodes;
    /// 1 at a root, and one more after each junction.
    int order = 1;
    int piece = 0;
    double length = 0;
    double meanRadius = 0;
    /// Its length over its chord; nothing for a ring.
    std::optional<double> tortuosity;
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
/// A row for each branch, and one of totals.
[[nodiscard]] std::string branchesCsv(const Network& network, const std::string& unit);

[[nodiscard]] inline std::size_t footprint(const Network& network) {
    return network.nodes.size() * sizeof(Node);
}

} // namespace voxloom
