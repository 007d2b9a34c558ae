#include "core/trace/Network.h"

#include "core/base/Text.h"

#include <algorithm>
#include <deque>
#include <numeric>
#include <set>

namespace voxloom::trace {

void Network::link(int first, int second) {
    if (first != second && std::ranges::count(nodes[first].neighbours, second) == 0) {
        nodes[first].neighbours.push_back(second);
        nodes[second].neighbours.push_back(first);
    }
}

void Network::unlink(int first, int second) {
    std::erase(nodes[first].neighbours, second);
    std::erase(nodes[second].neighbours, first);
}

double Network::length() const {
    double total = 0;
    for (int node = 0; node < std::ssize(nodes); ++node) {
        for (const int other : nodes[node].neighbours) {
            total += distance(node, other) / 2;
        }
    }
    return total;
}

std::vector<int> Network::walk(int from, int through) const {
    std::vector path{from, through};
    while (path.back() != from && nodes[path.back()].neighbours.size() == 2 &&
           std::ranges::count(roots, path.back()) == 0) {
        const auto& both = nodes[path.back()].neighbours;
        path.push_back(both[both[0] == path[path.size() - 2] ? 1 : 0]);
    }
    return path;
}

double Network::lengthOf(const std::vector<int>& path) const {
    double total = 0;
    for (std::size_t place = 1; place < path.size(); ++place) {
        total += distance(path[place - 1], path[place]);
    }
    return total;
}

std::vector<std::vector<int>> Network::pieces() const {
    std::vector<std::vector<int>> result;
    std::vector<bool> seen(nodes.size());
    const auto gather = [&](int start) -> std::vector<int>& {
        auto& piece = result.emplace_back(1, start);
        seen[start] = true;
        for (std::size_t next = 0; next < piece.size(); ++next) {
            for (const int other : nodes[piece[next]].neighbours) {
                if (!seen[other]) {
                    seen[other] = true;
                    piece.push_back(other);
                }
            }
        }
        return piece;
    };
    for (const int root : roots) {
        if (!seen[root]) {
            gather(root);
        }
    }
    for (int node = 0; node < std::ssize(nodes); ++node) {
        if (!seen[node]) {
            auto& piece = gather(node);
            std::iter_swap(piece.begin(), std::ranges::max_element(piece, {}, [&](int any) {
                               const auto degree = nodes[any].neighbours.size();
                               return std::tuple(degree == 1, degree != 2, nodes[any].radius);
                           }));
        }
    }
    return result;
}

int Network::loopCount() const {
    std::ptrdiff_t ends = 0;
    for (const auto& node : nodes) {
        ends += std::ssize(node.neighbours);
    }
    return static_cast<int>(ends / 2 - std::ssize(nodes) + std::ssize(pieces()));
}

int Network::cutLoops() {
    std::vector<std::tuple<float, int, int>> links;
    for (int node = 0; node < std::ssize(nodes); ++node) {
        for (const int other : nodes[node].neighbours) {
            if (node < other) {
                links.emplace_back(nodes[node].cost + nodes[other].cost, node, other);
            }
        }
    }
    std::ranges::sort(links);
    std::vector<int> parents(nodes.size());
    std::iota(parents.begin(), parents.end(), 0);
    const auto rootOf = [&](int node) {
        while (parents[node] != node) {
            node = parents[node] = parents[parents[node]];
        }
        return node;
    };
    int cuts = 0;
    for (const auto& [cost, first, second] : links) {
        if (const int root = rootOf(first); root != rootOf(second)) {
            parents[root] = rootOf(second);
        } else {
            unlink(first, second);
            ++cuts;
        }
    }
    return cuts;
}

void Network::dropLoneNodes() {
    std::erase_if(roots, [&](int root) { return nodes[root].neighbours.empty(); });
    std::vector<int> numbers(nodes.size());
    std::transform_exclusive_scan(nodes.begin(), nodes.end(), numbers.begin(), 0, std::plus(),
                                  [](const Node& node) { return node.neighbours.empty() ? 0 : 1; });
    std::erase_if(nodes, [](const Node& node) { return node.neighbours.empty(); });
    const auto renumber = [&](std::vector<int>& some) {
        std::ranges::transform(some, some.begin(), [&](int node) { return numbers[node]; });
    };
    for (auto& node : nodes) {
        renumber(node.neighbours);
    }
    renumber(roots);
}

std::vector<Branch> branchesOf(const Network& network) {
    std::vector<Branch> branches;
    std::set<std::pair<int, int>> walked;
    int number = 0;
    for (const auto& piece : network.pieces()) {
        ++number;
        for (std::deque<std::pair<int, int>> waiting{{piece.front(), 1}}; !waiting.empty(); waiting.pop_front()) {
            const auto [node, order] = waiting.front();
            for (const int next : network.nodes[node].neighbours) {
                if (walked.emplace(node, next).second) {
                    const auto& path = branches.emplace_back(network.walk(node, next), order, number).nodes;
                    walked.emplace(path.back(), path[path.size() - 2]);
                    waiting.emplace_back(path.back(), order + 1);
                }
            }
        }
    }
    return branches;
}

std::string branchesCsv(const Network& network, const std::string& unit) {
    std::string text = "branch,piece,order,length,mean_radius,tortuosity,unit\n";
    double length = 0;
    double radii = 0;
    int number = 0;
    for (const auto& [path, order, piece] : branchesOf(network)) {
        double own = 0;
        for (std::size_t place = 1; place < path.size(); ++place) {
            own += network.distance(path[place - 1], path[place]) *
                   (network.nodes[path[place - 1]].radius + network.nodes[path[place]].radius) / 2;
        }
        const double along = network.lengthOf(path);
        const double chord = network.distance(path.front(), path.back());
        text += join({std::to_string(++number), std::to_string(piece), std::to_string(order), numberText(along, 7),
                      along > 0 ? numberText(own / along, 5) : "", chord > 0 ? numberText(along / chord, 5) : "", unit},
                     ",") +
                '\n';
        length += along;
        radii += own;
    }
    return text + "total,,," + numberText(length, 7) + ',' + (length > 0 ? numberText(radii / length, 5) : "") + ",," +
           unit + '\n';
}

} // namespace voxloom::trace
