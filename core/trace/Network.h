#pragma once

#include "core/base/Grid.h"

#include <vector>

namespace voxloom::trace {

/// Why a tracer went no further.
enum class Stop : std::uint8_t { None, Cost, Edge, Joined };

struct Node {
    glm::dvec3 position{0};
    double radius = 0;
    float cost = 0;
    Stop stop = Stop::None;
    std::vector<int> neighbours;
};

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
    [[nodiscard]] double length() const;
    /// The nodes from one, through its neighbour, to the next that is an end, a junction or a root.
    [[nodiscard]] std::vector<int> walk(int from, int through) const;
    [[nodiscard]] double lengthOf(const std::vector<int>& path) const;
    /// The nodes of each connected piece, with its root, or else its thickest end, first.
    [[nodiscard]] std::vector<std::vector<int>> pieces() const;
    [[nodiscard]] int loopCount() const;

    /// Cuts each loop where its cost is highest, and returns how many there were.
    int cutLoops();
    /// Removes the nodes that have no neighbour, and numbers the others anew.
    void dropLoneNodes();
};

struct Branch {
    /// From the end that is nearer the root.
    std::vector<int> nodes;
    /// 1 at a root, and one more after each junction.
    int order = 1;
    int piece = 0;
};

/// Each comes after the one that it leaves.
[[nodiscard]] std::vector<Branch> branchesOf(const Network& network);
/// A row for each branch, and one of totals.
[[nodiscard]] std::string branchesCsv(const Network& network, const std::string& unit);

} // namespace voxloom::trace
