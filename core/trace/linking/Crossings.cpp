#include "core/trace/linking/Crossings.h"

#include <algorithm>
#include <array>

namespace voxloom::trace {
namespace {

/// A fibre from a junction to its first node that is clear of it, and a point further on.
struct Fibre {
    std::vector<int> inner;
    glm::dvec3 start;
    glm::dvec3 further;
};

std::optional<Fibre> fibreOf(const Network& network, int junction, int through, double clearance) {
    const auto path = network.walk(junction, through);
    const auto firstBeyond = [&](double distance) {
        return std::ranges::find_if(path, [&](int node) { return network.distance(junction, node) > distance; });
    };
    const auto clear = firstBeyond(clearance);
    const auto far = firstBeyond(2 * clearance + 6);
    if (far == path.end() || far == clear) {
        return std::nullopt;
    }
    return Fibre{{path.begin(), clear + 1}, network.nodes[*clear].position, network.nodes[*far].position};
}

bool areInLine(const Fibre& one, const Fibre& other) {
    // About 20 degrees.
    constexpr double leastCosine = 0.94;
    const glm::dvec3 across = glm::normalize(other.start - one.start);
    return glm::dot(glm::normalize(one.start - one.further), across) > leastCosine &&
           glm::dot(glm::normalize(other.further - other.start), across) > leastCosine;
}

/// `middle` runs from one junction to the other, or is a single one.
bool separate(Network& network, const std::vector<int>& middle) {
    std::vector<Fibre> fibres;
    const std::array ends{middle.front(), middle.back()};
    for (const int junction : std::span(ends).first(middle.size() > 1 ? 2 : 1)) {
        for (const int through : network.nodes[junction].neighbours) {
            if (std::ranges::count(middle, through) == 0) {
                const auto fibre = fibreOf(network, junction, through, 2 * network.nodes[junction].radius + 2);
                // Where they meet in something much thicker than they are, they do not merely cross.
                if (!fibre || network.nodes[junction].radius > 2 * network.nodes[fibre->inner.back()].radius + 1) {
                    return false;
                }
                fibres.push_back(*fibre);
            }
        }
    }
    for (int trial = 0; trial < 3 && fibres.size() == 4; ++trial) {
        std::rotate(fibres.begin() + 1, fibres.begin() + 2, fibres.end());
        if (areInLine(fibres[0], fibres[1]) && areInLine(fibres[2], fibres[3])) {
            for (const auto& path : {middle, fibres[0].inner, fibres[1].inner, fibres[2].inner, fibres[3].inner}) {
                for (std::size_t place = 1; place < path.size(); ++place) {
                    network.unlink(path[place - 1], path[place]);
                }
            }
            network.link(fibres[0].inner.back(), fibres[1].inner.back());
            network.link(fibres[2].inner.back(), fibres[3].inner.back());
            return true;
        }
    }
    return false;
}

} // namespace

void separateCrossings(Network& network) {
    for (int node = 0; node < std::ssize(network.nodes); ++node) {
        const auto neighbours = network.nodes[node].type == 0 ? network.nodes[node].neighbours : Neighbours();
        if (neighbours.size() == 4) {
            separate(network, {node});
        }
        for (std::size_t arm = 0; neighbours.size() == 3 && arm < 3; ++arm) {
            const auto middle = network.walk(node, neighbours[arm]);
            const Node& other = network.nodes[middle.back()];
            if (other.neighbours.size() == 3 && other.type == 0 &&
                network.lengthOf(middle) < 3 * (network.nodes[node].radius + other.radius) + 3 &&
                separate(network, middle)) {
                break;
            }
        }
    }
    network.dropLoneNodes();
}

} // namespace voxloom::trace
