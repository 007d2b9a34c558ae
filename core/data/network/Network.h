#pragma once

#include "core/base/Bytes.h"
#include "core/base/Grid.h"
#include "core/data/network/Neighbours.h"
#include "core/data/network/Pose.h"

#include <optional>
#include <span>
#include <vector>

namespace voxloom {

/// Why a tracer went no further.
enum class EndReason : std::uint8_t { None, Cost, Edge, Joined, Cut };

inline constexpr int somaType = 1;

struct Node {
    glm::dvec3 position{0};
    /// Zero where it is not known.
    double radius = 0;
    float cost = 0;
    EndReason stop = EndReason::None;
    Neighbours neighbours;
    /// The candidate that won there, for a node that was traced.
    std::optional<Pose> pose;
    /// As SWC numbers a soma, an axon and so on; 0 for "undefined".
    int type = 0;

    [[nodiscard]] bool isSoma() const { return type == somaType; }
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
    LargeVector<Node> nodes;
    /// The nodes that their pieces hang from, where that was chosen.
    std::vector<int> roots;

    void link(int first, int second);
    void unlink(int first, int second);
    [[nodiscard]] double distance(int first, int second) const {
        return glm::distance(nodes[first].position, nodes[second].position);
    }
    /// A neurite begins at its first node, so a soma's links have no length.
    [[nodiscard]] double linkLength(int first, int second) const {
        return nodes[first].isSoma() || nodes[second].isSoma() ? 0 : distance(first, second);
    }
    /// That of the tube at a link's first end. A neurite does not widen to its soma's.
    [[nodiscard]] double radiusToward(int first, int second) const {
        return nodes[nodes[first].isSoma() && !nodes[second].isSoma() ? second : first].radius;
    }
    /// At a link's ends. One that is not known is taken to be as the other.
    [[nodiscard]] glm::dvec2 radiiOf(int first, int second) const {
        const glm::dvec2 radii(nodes[first].radius, nodes[second].radius);
        return {radii.x > 0 ? radii.x : radii.y, radii.y > 0 ? radii.y : radii.x};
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
    /// The nodes from one, through its neighbour, to the next that is an end, a junction, a soma or a root.
    [[nodiscard]] std::vector<int> walk(int from, int through) const { return walk(from, through, roots); }
    [[nodiscard]] std::vector<int> walk(int from, int through, std::span<const int> someRoots) const;
    [[nodiscard]] double lengthOf(const std::vector<int>& path) const;
    /// The nodes of each connected piece, with its root, or else its thickest end, first.
    [[nodiscard]] std::vector<std::vector<int>> pieces() const;
    [[nodiscard]] int loopCount() const { return loopCount(pieces().size()); }
    [[nodiscard]] int loopCount(std::size_t pieceCount) const;
    /// The nodes of the shortest way from one to the other; or with `to` at -1, to the node that is furthest. It is
    /// empty if there is no way.
    [[nodiscard]] std::vector<int> shortestWay(int from, int to = -1) const;

    /// Whether a way of at most this length leads from one node to the other.
    [[nodiscard]] bool areNear(int first, int second, double length) const;
    /// The nearest place on the axis of a tube whose wall comes within `margin` of a point.
    [[nodiscard]] std::optional<Spot> spotNear(glm::dvec3 point, double margin) const;
    [[nodiscard]] Box bounds() const;

    /// Radii are multiplied by `radiusScale`.
    void transform(const glm::dmat4& matrix, double radiusScale);
    /// Cuts each loop between two nodes that are both marked as joined, or else where its cost is highest. Returns how
    /// many there were.
    int cutLoops();
    /// Removes the nodes that have no neighbour, except somata, and numbers the others anew.
    void dropLoneNodes();
    /// The same graph, with the nodes of each tube next to each other in memory, where a walk is several times as fast.
    [[nodiscard]] Network alongTubes() const;
};

[[nodiscard]] inline std::size_t footprint(const Network& network) {
    return network.nodes.size() * sizeof(Node);
}

} // namespace voxloom
