#include "core/trace/Tidying.h"

#include <algorithm>

namespace voxloom::trace {
namespace {

bool isRoot(const Network& network, int node) {
    return std::ranges::count(network.roots, node) > 0;
}

} // namespace

void pruneSpurs(Network& network, double shortest) {
    const auto isSpur = [&](const std::vector<int>& path) {
        const Node& fork = network.nodes[path.back()];
        return fork.neighbours.size() > 2 && network.lengthOf(path) < fork.radius + std::max(shortest, fork.radius);
    };
    for (bool pruned = true; pruned;) {
        std::vector<std::pair<double, int>> tips;
        for (int node = 0; node < std::ssize(network.nodes); ++node) {
            if (const auto& neighbours = network.nodes[node].neighbours;
                neighbours.size() == 1 && !isRoot(network, node)) {
                tips.emplace_back(network.lengthOf(network.walk(node, neighbours.front())), node);
            }
        }
        // The shortest go first, so that of two short tips the longer is left as the tube's end.
        std::ranges::sort(tips);
        pruned = false;
        for (const auto& [length, tip] : tips) {
            if (const auto path = network.walk(tip, network.nodes[tip].neighbours.front()); isSpur(path)) {
                for (std::size_t place = 1; place < path.size(); ++place) {
                    network.unlink(path[place - 1], path[place]);
                }
                pruned = true;
            }
        }
    }
    network.dropLoneNodes();
}

void dropShortPieces(Network& network, double shortest) {
    for (const auto& piece : network.pieces()) {
        double length = 0;
        double radii = 0;
        for (const int node : piece) {
            radii += network.nodes[node].radius;
            for (const int other : network.nodes[node].neighbours) {
                length += network.distance(node, other) / 2;
            }
        }
        if (!isRoot(network, piece.front()) &&
            length < std::max(shortest, 8 * radii / static_cast<double>(piece.size()))) {
            for (const int node : piece) {
                network.nodes[node].neighbours.clear();
            }
        }
    }
    network.dropLoneNodes();
}

void trimTips(Network& network) {
    std::vector<std::pair<int, int>> cuts;
    for (int tip = 0; tip < std::ssize(network.nodes); ++tip) {
        const Node& node = network.nodes[tip];
        if (node.neighbours.size() != 1 || node.stop == Stop::Edge || isRoot(network, tip)) {
            continue;
        }
        const auto path = network.walk(tip, node.neighbours.front());
        // The radius shrinks within the end, so it is taken from a little way back.
        double radius = 0;
        for (std::size_t place = 0; place < std::min<std::size_t>(path.size() / 2, 6); ++place) {
            radius = std::max(radius, network.nodes[path[place]].radius);
        }
        for (std::size_t place = 1; 2 * place < path.size() && network.distance(tip, path[place]) < 1.1 * radius;
             ++place) {
            cuts.emplace_back(path[place - 1], path[place]);
        }
    }
    for (const auto& [first, second] : cuts) {
        network.unlink(first, second);
    }
    network.dropLoneNodes();
}

void smooth(Network& network) {
    // The second pass gives back what the first takes from a bend (Taubin, SIGGRAPH 1995).
    for (const double share : {0.5, -0.52, 0.5, -0.52}) {
        const auto earlier = network.nodes;
        for (auto& node : network.nodes) {
            if (node.neighbours.size() == 2) {
                const Node& first = earlier[node.neighbours.front()];
                const Node& second = earlier[node.neighbours.back()];
                const double toFirst = glm::distance(first.position, node.position);
                const double place = toFirst / std::max(toFirst + glm::distance(second.position, node.position), 1e-12);
                node.position += share * (glm::mix(first.position, second.position, place) - node.position);
                node.radius += std::max(share, 0.0) * (std::lerp(first.radius, second.radius, place) - node.radius);
            }
        }
    }
}

} // namespace voxloom::trace
