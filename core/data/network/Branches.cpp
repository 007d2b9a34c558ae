#include "core/data/network/Branches.h"

#include <glm/trigonometric.hpp>

#include <algorithm>
#include <deque>
#include <map>
#include <queue>
#include <ranges>
#include <set>

namespace voxloom {
namespace {

Branch measured(const Network& network, Branch branch) {
    std::span<const int> path = branch.nodes;
    path = path.subspan(network.nodes[path.front()].isSoma() ? 1 : 0);
    path = path.first(path.size() - (path.size() > 1 && network.nodes[path.back()].isSoma() ? 1 : 0));
    branch.length = network.lengthOf(branch.nodes);
    double known = 0;
    for (std::size_t place = 1; place < path.size(); ++place) {
        const glm::dvec2 radii = network.radiiOf(path[place - 1], path[place]);
        if (const double length = network.distance(path[place - 1], path[place]); radii.x > 0 && length > 0) {
            branch.leastRadius = std::min({known > 0 ? branch.leastRadius : radii.x, radii.x, radii.y});
            branch.meanRadius += length * (radii.x + radii.y) / 2;
            known += length;
        }
    }
    branch.meanRadius /= known > 0 ? known : 1;
    if (const double chord = network.distance(path.front(), path.back()); chord > 0) {
        branch.tortuosity = branch.length / chord;
    }
    return branch;
}

void addBranchesFrom(const Network& network, int root, int piece, std::vector<Branch>& branches) {
    std::set<std::pair<int, int>> walked;
    // Each is a node, and the branch that reached it.
    for (std::deque<std::pair<int, int>> waiting{{root, -1}}; !waiting.empty(); waiting.pop_front()) {
        const auto [node, parent] = waiting.front();
        for (const int next : network.nodes[node].neighbours) {
            if (!walked.emplace(node, next).second) {
                continue;
            }
            if (network.nodes[node].isSoma() && network.nodes[next].isSoma()) {
                waiting.emplace_back(next, parent);
                continue;
            }
            const int order = parent < 0 ? 1 : branches[parent].order + 1;
            const auto& path =
                branches.emplace_back(measured(network, {network.walk(node, next, {&root, 1}), order, piece, parent}))
                    .nodes;
            walked.emplace(path.back(), path[path.size() - 2]);
            waiting.emplace_back(path.back(), static_cast<int>(branches.size()) - 1);
        }
    }
}

std::optional<double> degreesBetween(glm::dvec3 one, glm::dvec3 other) {
    return glm::length(one) * glm::length(other) > 0
               ? std::optional(glm::degrees(std::atan2(glm::length(glm::cross(one, other)), glm::dot(one, other))))
               : std::nullopt;
}

void describeForks(const Network& network, std::vector<Branch>& branches) {
    std::vector<std::vector<const Branch*>> children(branches.size());
    for (auto number = std::ssize(branches) - 1; number >= 0; --number) {
        Branch& branch = branches[number];
        if (branch.parent >= 0) {
            children[branch.parent].push_back(&branch);
        }
        const auto& own = children[number];
        if (!own.empty()) {
            const int highest = std::ranges::max(own, {}, &Branch::strahler)->strahler;
            branch.strahler = highest + (std::ranges::count(own, highest, &Branch::strahler) > 1 ? 1 : 0);
        }
        if (own.size() == 2) {
            const auto toward = [&](int node) {
                return network.nodes[node].position - network.nodes[branch.nodes.back()].position;
            };
            branch.localAngle = degreesBetween(toward(own[0]->nodes[1]), toward(own[1]->nodes[1]));
            branch.remoteAngle = degreesBetween(toward(own[0]->nodes.back()), toward(own[1]->nodes.back()));
        }
    }
}

void addPathDistances(std::vector<Branch>& branches, bool hasLoops) {
    for (Branch& branch : branches) {
        branch.pathDistance = branch.length + (branch.parent >= 0 ? branches[branch.parent].pathDistance : 0);
    }
    if (!hasLoops) {
        return;
    }
    std::multimap<int, std::pair<int, double>> ways;
    std::priority_queue<std::pair<double, int>> waiting;
    for (const Branch& branch : branches) {
        ways.insert({branch.nodes.front(), {branch.nodes.back(), branch.length}});
        ways.insert({branch.nodes.back(), {branch.nodes.front(), branch.length}});
        waiting.emplace(branch.length - branch.pathDistance, branch.nodes.front());
    }
    std::map<int, double> distances;
    while (!waiting.empty()) {
        const auto [negative, node] = waiting.top();
        waiting.pop();
        if (distances.emplace(node, std::abs(negative)).second) {
            for (auto [way, end] = ways.equal_range(node); way != end; ++way) {
                waiting.emplace(negative - way->second.second, way->second.first);
            }
        }
    }
    for (Branch& branch : branches) {
        branch.pathDistance = distances.at(branch.nodes.back());
    }
}

} // namespace

std::vector<Branch> branchesOf(const Network& network) {
    return topologyOf(network).branches;
}

Topology topologyOf(const Network& network) {
    Topology topology;
    for (const auto& piece : network.pieces()) {
        addBranchesFrom(network, piece.front(), static_cast<int>(++topology.pieces), topology.branches);
    }
    topology.loops = network.loopCount(topology.pieces);
    describeForks(network, topology.branches);
    addPathDistances(topology.branches, topology.loops > 0);
    return topology;
}

std::size_t branchWith(const std::vector<Branch>& branches, int first, int second) {
    const auto isLink = [&](int one, int other) { return std::minmax(one, other) == std::minmax(first, second); };
    return std::ranges::find_if(branches,
                                [&](const Branch& branch) {
                                    return std::ranges::adjacent_find(branch.nodes, isLink) != branch.nodes.end();
                                }) -
           branches.begin();
}

Branch totalOf(const std::vector<Branch>& branches) {
    Branch total;
    double known = 0;
    for (const auto& branch : branches) {
        total.length += branch.length;
        total.meanRadius += branch.length * branch.meanRadius;
        known += branch.meanRadius > 0 ? branch.length : 0;
    }
    total.meanRadius /= known > 0 ? known : 1;
    return total;
}

} // namespace voxloom
