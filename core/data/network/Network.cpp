#include "core/data/network/Network.h"

#include "core/compute/Forest.h"
#include "core/compute/HostRunner.h"

#include <algorithm>
#include <memory_resource>
#include <numeric>
#include <queue>
#include <ranges>
#include <set>
#include <tbb/parallel_sort.h>

namespace voxloom {
namespace {

/// For nodes that have moved to these new numbers.
void relink(Network& network, const std::vector<int>& numbers) {
    const auto renumber = [&](auto& some) {
        std::ranges::transform(some, some.begin(), [&](int node) { return numbers[node]; });
    };
    HostRunner::each(network.nodes.size(), [&](std::uint32_t node) { renumber(network.nodes[node].neighbours); });
    renumber(network.roots);
}

} // namespace

double shareNearest(glm::dvec3 from, glm::dvec3 to, glm::dvec3 point) {
    return std::clamp(glm::dot(point - from, to - from) / std::max(glm::dot(to - from, to - from), 1e-300), 0.0, 1.0);
}

void Network::link(int first, int second) {
    if (first != second && std::ranges::count(nodes[first].neighbours, second) == 0) {
        nodes[first].neighbours.add(second);
        nodes[second].neighbours.add(first);
    }
}

void Network::unlink(int first, int second) {
    nodes[first].neighbours.remove(second);
    nodes[second].neighbours.remove(first);
}

double Network::length() const {
    double total = 0;
    forEachLink([&](int first, int second) { total += linkLength(first, second); });
    return total;
}

std::vector<int> Network::walk(int from, int through, std::span<const int> someRoots) const {
    std::vector path{from, through};
    while (path.back() != from && nodes[path.back()].neighbours.size() == 2 && !nodes[path.back()].isSoma() &&
           std::ranges::count(someRoots, path.back()) == 0) {
        const auto& both = nodes[path.back()].neighbours;
        path.push_back(both[both[0] == path[path.size() - 2] ? 1 : 0]);
    }
    return path;
}

double Network::lengthOf(const std::vector<int>& path) const {
    double total = 0;
    for (std::size_t place = 1; place < path.size(); ++place) {
        total += linkLength(path[place - 1], path[place]);
    }
    return total;
}

std::vector<std::vector<int>> Network::pieces() const {
    std::vector<std::vector<int>> result;
    std::vector<bool> seen(nodes.size());
    const auto gather = [&](int start) -> std::vector<int>& {
        auto& piece = result.emplace_back();
        seen[start] = true;
        for (std::vector waiting{start}; !waiting.empty();) {
            piece.push_back(waiting.back());
            waiting.pop_back();
            for (const int other : nodes[piece.back()].neighbours) {
                if (!seen[other]) {
                    seen[other] = true;
                    waiting.push_back(other);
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

int Network::loopCount(std::size_t pieceCount) const {
    std::size_t ends = 0;
    for (const auto& node : nodes) {
        ends += node.neighbours.size();
    }
    return static_cast<int>(ends / 2 + pieceCount - nodes.size());
}

std::vector<int> Network::shortestWay(int from, int to) const {
    std::vector<int> before(nodes.size(), -1);
    std::priority_queue<std::tuple<double, int, int>> waiting;
    int last = -1;
    for (waiting.emplace(0, from, from); !waiting.empty() && (to < 0 || last != to);) {
        const auto [negative, node, previous] = waiting.top();
        waiting.pop();
        if (before[node] < 0) {
            before[node] = previous;
            last = node;
            for (const int other : nodes[node].neighbours) {
                waiting.emplace(negative - linkLength(node, other), other, node);
            }
        }
    }
    if (to >= 0 && last != to) {
        return {};
    }
    std::vector way{last};
    while (way.back() != from) {
        way.push_back(before[way.back()]);
    }
    std::ranges::reverse(way);
    return way;
}

bool Network::areNear(int first, int second, double length) const {
    std::array<std::byte, 4096> room{};
    std::pmr::monotonic_buffer_resource memory(room.data(), room.size());
    std::pmr::set<int> reached(&memory);
    std::priority_queue<std::pair<double, int>> waiting;
    for (waiting.emplace(length, first); !waiting.empty();) {
        const auto [left, node] = waiting.top();
        waiting.pop();
        if (node == second) {
            return true;
        }
        if (reached.insert(node).second) {
            for (const int other : nodes[node].neighbours) {
                if (const double rest = left - distance(node, other); rest >= 0) {
                    waiting.emplace(rest, other);
                }
            }
        }
    }
    return false;
}

std::optional<Spot> Network::spotNear(glm::dvec3 point, double margin) const {
    std::optional<Spot> spot;
    forEachLink([&](int first, int second) {
        const double share = shareNearest(nodes[first].position, nodes[second].position, point);
        const glm::dvec3 place = glm::mix(nodes[first].position, nodes[second].position, share);
        const double away = glm::distance(place, point);
        const auto isInSoma = [&](int node) {
            return nodes[node].isSoma() && glm::distance(nodes[node].position, point) <= nodes[node].radius + margin;
        };
        if ((away <= std::lerp(radiusToward(first, second), radiusToward(second, first), share) + margin ||
             isInSoma(first) || isInSoma(second)) &&
            (!spot || away < glm::distance(spot->position, point))) {
            spot = share < 0.5 ? Spot{first, second, place} : Spot{second, first, place};
        }
    });
    return spot;
}

Box Network::bounds() const {
    Box box = nodes.empty() ? Box{} : Box{nodes.front().position, nodes.front().position};
    for (const auto& node : nodes) {
        box = {glm::min(box.low, node.position - node.radius), glm::max(box.high, node.position + node.radius)};
    }
    return box;
}

void Network::transform(const glm::dmat4& matrix, double radiusScale) {
    HostRunner::each(nodes.size(), [&](std::uint32_t number) {
        Node& node = nodes[number];
        node.position = matrix * glm::dvec4(node.position, 1);
        node.radius *= radiusScale;
    });
}

int Network::cutLoops() {
    std::vector<std::tuple<bool, float, int, int>> links;
    forEachLink([&](int first, int second) {
        links.emplace_back(nodes[first].stop == EndReason::Joined && nodes[second].stop == EndReason::Joined,
                           nodes[first].cost + nodes[second].cost, first, second);
    });
    tbb::parallel_sort(links);
    auto parents = countingTo(nodes.size());
    const Forest forest{parents.data()};
    int cuts = 0;
    for (const auto& [isMarked, cost, first, second] : links) {
        if (forest.rootOf(first) != forest.rootOf(second)) {
            forest.join(first, second);
        } else if (first != second) {
            unlink(first, second);
            nodes[first].stop = nodes[second].stop = EndReason::Joined;
            ++cuts;
        }
    }
    return cuts;
}

void Network::dropLoneNodes() {
    const auto isLone = [](const Node& node) { return node.neighbours.empty() && !node.isSoma(); };
    if (std::ranges::none_of(nodes, isLone)) {
        return;
    }
    std::erase_if(roots, [&](int root) { return isLone(nodes[root]); });
    std::vector<int> numbers(nodes.size());
    std::transform_exclusive_scan(nodes.begin(), nodes.end(), numbers.begin(), 0, std::plus(),
                                  [&](const Node& node) { return isLone(node) ? 0 : 1; });
    std::erase_if(nodes, isLone);
    relink(*this, numbers);
}

Network Network::alongTubes() const {
    Network ordered{.roots = roots};
    std::vector<int> order;
    inParallel({[&] { std::ranges::copy(pieces() | std::views::join, std::back_inserter(order)); },
                [&] { ordered.nodes.resize(nodes.size()); }});
    std::vector<int> numbers(nodes.size());
    HostRunner::each(order.size(), [&](std::uint32_t number) {
        numbers[order[number]] = static_cast<int>(number);
        ordered.nodes[number] = nodes[order[number]];
    });
    relink(ordered, numbers);
    return ordered;
}

} // namespace voxloom
