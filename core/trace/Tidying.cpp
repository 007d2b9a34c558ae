#include "core/trace/Tidying.h"

#include "core/compute/HostRunner.h"
#include "core/trace/Rules.h"

#include <glm/matrix.hpp>

#include <algorithm>

namespace voxloom::trace {
namespace {

/// Or a soma.
bool isRoot(const Network& network, int node) {
    return network.nodes[node].type != 0 || std::ranges::count(network.roots, node) > 0;
}

/// Whether a path from a tip is the last stretch of a wide tube, from which only far thinner ones leave at its fork.
bool endsTrunk(const Network& network, std::span<const int> path) {
    const double radius = network.nodes[path.front()].radius;
    const auto isAsThick = [&](int node) { return network.nodes[node].radius > radius / 2; };
    return radius > thickRadius && std::ranges::count_if(network.nodes[path.back()].neighbours, isAsThick) <= 2;
}

/// A branch from its junction to its first node that is clear of it, and its direction from there on.
struct Arm {
    std::vector<int> inner;
    glm::dvec3 direction;
};

std::optional<Arm> armOf(const Network& network, int junction, int through, double reach) {
    auto path = network.walk(junction, through);
    const auto firstBeyond = [&](double distance) {
        return std::ranges::find_if(path, [&](int node) { return network.distance(junction, node) > distance; });
    };
    const auto clear = firstBeyond(reach);
    const auto far = std::min(firstBeyond(2 * reach), path.end() - 1);
    if (far <= clear) {
        return std::nullopt;
    }
    return Arm{{path.begin(), clear + 1},
               glm::normalize(network.nodes[*far].position - network.nodes[*clear].position)};
}

/// It stays as it is if an arm's line would miss the new place by more than `mostMiss`.
void straightenJunction(Network& network, int junction, double radius, double mostMiss) {
    Node& fork = network.nodes[junction];
    // A slight pull to where it is decides along axes that are nearly parallel.
    glm::dmat3 normal(0.02);
    glm::dvec3 sum = normal * fork.position;
    std::vector<Arm> arms;
    for (const int through : fork.neighbours) {
        const auto arm = armOf(network, junction, through, 2 * radius);
        if (!arm) {
            return;
        }
        const glm::dmat3 across = glm::dmat3(1) - glm::outerProduct(arm->direction, arm->direction);
        normal += across;
        sum += across * network.nodes[arm->inner.back()].position;
        arms.push_back(*arm);
    }
    const glm::dvec3 meeting = glm::inverse(normal) * sum;
    const auto misses = [&](const Arm& arm) {
        return glm::length(glm::cross(arm.direction, network.nodes[arm.inner.back()].position - meeting)) > mostMiss;
    };
    if (glm::distance(meeting, fork.position) > 1.5 * radius || std::ranges::any_of(arms, misses)) {
        return;
    }
    fork.position = meeting;
    for (const auto& [inner, direction] : arms) {
        for (std::size_t place = 1; place + 1 < inner.size(); ++place) {
            network.nodes[inner[place]].position =
                glm::mix(meeting, network.nodes[inner.back()].position,
                         static_cast<double>(place) / static_cast<double>(inner.size() - 1));
        }
    }
}

void runEndToFace(Network& network, const std::vector<int>& path, const Box& box, double leastRadius) {
    const auto firstBeyond = [&](double distance) {
        return std::ranges::find_if(path, [&](int node) {
            return network.distance(path.front(), node) > distance * (0.8 * network.nodes[node].radius + 7);
        });
    };
    const auto sound = firstBeyond(1);
    const auto far = std::min(firstBeyond(2), path.end() - 1);
    if (far <= sound || network.nodes[*sound].radius <= leastRadius) {
        return;
    }
    const Node start = network.nodes[*sound];
    const glm::dvec3 direction = glm::normalize(start.position - network.nodes[*far].position);
    const glm::dvec3 faces = glm::mix(box.low, box.high, glm::greaterThan(direction, glm::dvec3(0)));
    const glm::dvec3 ways = glm::abs(faces - start.position) / (glm::abs(direction) + 1e-9);
    const double way = std::min({ways.x, ways.y, ways.z});
    const glm::dvec3 end = start.position + way * direction;
    const glm::dvec3 tip = network.nodes[path.front()].position;
    const glm::dvec3 room = glm::min(tip - box.low, box.high - tip);
    if (glm::distance(end, tip) > 1.3 * start.radius + 1 ||
        std::min({room.x, room.y, room.z}) > 0.4 * start.radius + 2) {
        return;
    }
    for (auto place = path.begin(); place != sound; ++place) {
        Node& node = network.nodes[*place];
        node.position = glm::mix(end, start.position,
                                 static_cast<double>(place - path.begin()) / static_cast<double>(sound - path.begin()));
        node.radius = start.radius;
    }
    network.nodes[path.front()].stop = EndReason::Edge;
}

} // namespace

void runEndsToFaces(Network& network, const Box& box, double leastRadius) {
    for (int tip = 0; tip < std::ssize(network.nodes); ++tip) {
        if (const Node& node = network.nodes[tip]; node.neighbours.size() == 1 && !isRoot(network, tip)) {
            runEndToFace(network, network.walk(tip, node.neighbours.front()), box, leastRadius);
        }
    }
}

void pruneSpurs(Network& network, double shortest) {
    const auto isSpur = [&](const std::vector<int>& path) {
        const Node& fork = network.nodes[path.back()];
        const double least = endsTrunk(network, path) ? fork.radius / 2 : fork.radius + std::max(shortest, fork.radius);
        return fork.neighbours.size() > 2 && network.lengthOf(path) < least &&
               std::ranges::none_of(
                   std::span(path).first(path.size() - 1), [&](int node) { return isRoot(network, node); });
    };
    for (bool pruned = true; pruned;) {
        std::vector<std::pair<double, int>> tips;
        for (int node = 0; node < std::ssize(network.nodes); ++node) {
            if (const auto& neighbours = network.nodes[node].neighbours;
                neighbours.size() == 1 && !isRoot(network, node)) {
                tips.emplace_back(0, node);
            }
        }
        HostRunner::each(tips.size(), [&](std::uint32_t number) {
            auto& [length, tip] = tips[number];
            const auto path = network.walk(tip, network.nodes[tip].neighbours.front());
            length = isSpur(path) ? network.lengthOf(path) : -1;
        });
        std::erase_if(tips, [](const auto& tip) { return tip.first < 0; });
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
        if (std::ranges::count(network.roots, piece.front()) == 0 &&
            length < std::max(shortest, 3 * radii / static_cast<double>(piece.size()))) {
            for (const int node : piece) {
                network.nodes[node].neighbours.clear();
                network.nodes[node].type = 0;
            }
        }
    }
    network.dropLoneNodes();
}

void trimTips(Network& network) {
    std::vector<std::pair<int, int>> cuts;
    for (int tip = 0; tip < std::ssize(network.nodes); ++tip) {
        const Node& node = network.nodes[tip];
        if (node.neighbours.size() != 1 || node.stop == EndReason::Edge || isRoot(network, tip)) {
            continue;
        }
        const auto path = network.walk(tip, node.neighbours.front());
        // The radius shrinks within the end, so it is taken from a little way back.
        double radius = 0;
        for (std::size_t place = 0; place < std::min<std::size_t>(path.size() / 2, 6); ++place) {
            radius = std::max(radius, network.nodes[path[place]].radius);
        }
        for (std::size_t place = 1; 2 * place < path.size() && network.distance(tip, path[place]) < 1.1 * radius &&
                                    !isRoot(network, path[place]);
             ++place) {
            cuts.emplace_back(path[place - 1], path[place]);
        }
    }
    for (const auto& [first, second] : cuts) {
        network.unlink(first, second);
        network.nodes[second].stop = network.nodes[first].stop;
    }
    network.dropLoneNodes();
}

void smooth(Network& network, double radius) {
    struct Sphere {
        glm::dvec3 position;
        double radius;
    };
    std::vector<Sphere> earlier(network.nodes.size());
    // The second pass gives back what the first takes from a bend (Taubin, SIGGRAPH 1995).
    for (const double share : {0.5, -0.52, 0.5, -0.52}) {
        HostRunner::each(earlier.size(), [&](std::uint32_t number) {
            earlier[number] = {network.nodes[number].position, network.nodes[number].radius};
        });
        HostRunner::each(earlier.size(), [&](std::uint32_t number) {
            Node& node = network.nodes[number];
            const auto isTube = [&](int any) { return network.nodes[any].type == 0; };
            if (node.neighbours.size() == 2 && node.radius > radius && node.type == 0 &&
                std::ranges::all_of(node.neighbours, isTube)) {
                const Sphere& first = earlier[node.neighbours.front()];
                const Sphere& second = earlier[node.neighbours.back()];
                const double toFirst = glm::distance(first.position, node.position);
                const double place = toFirst / std::max(toFirst + glm::distance(second.position, node.position), 1e-12);
                node.position += share * (glm::mix(first.position, second.position, place) - node.position);
                node.radius += std::max(share, 0.0) * (std::lerp(first.radius, second.radius, place) - node.radius);
            }
        });
    }
}

void halveTaperingLinks(Network& network, double leastRadius) {
    std::vector<std::pair<int, int>> links;
    network.forEachLink([&](int first, int second) {
        const Node& one = network.nodes[first];
        const Node& other = network.nodes[second];
        if (one.type == 0 && other.type == 0 && std::min(one.radius, other.radius) > leastRadius &&
            network.distance(first, second) > 2 && std::abs(one.radius - other.radius) > 0.02 * one.radius) {
            links.emplace_back(first, second);
        }
    });
    for (const auto& [first, second] : links) {
        Node middle = network.nodes[first];
        middle.position = (middle.position + network.nodes[second].position) / 2.0;
        middle.radius = (middle.radius + network.nodes[second].radius) / 2;
        middle.stop = EndReason::None;
        middle.neighbours.clear();
        network.nodes.push_back(middle);
        network.unlink(first, second);
        network.link(first, static_cast<int>(network.nodes.size()) - 1);
        network.link(second, static_cast<int>(network.nodes.size()) - 1);
    }
}

void straightenJunctions(Network& network) {
    // The arms of a thin fork may well bend within their first few voxels, and then do not point at it.
    constexpr double thinReach = 2;
    constexpr double thinMiss = 0.5;
    for (int junction = 0; junction < std::ssize(network.nodes); ++junction) {
        const Node& fork = network.nodes[junction];
        const auto isThick = [&](int node) { return network.nodes[node].radius > thickRadius; };
        if (fork.neighbours.size() > 2 && fork.type == 0 &&
            (!isThick(junction) || std::ranges::all_of(fork.neighbours, isThick))) {
            const double radius = std::max(fork.radius, thinReach);
            const double mostMiss = isThick(junction) ? std::numeric_limits<double>::infinity() : thinMiss;
            // The second time, the arms are measured from the right place.
            straightenJunction(network, junction, radius, mostMiss);
            straightenJunction(network, junction, radius, mostMiss);
        }
    }
}

} // namespace voxloom::trace
