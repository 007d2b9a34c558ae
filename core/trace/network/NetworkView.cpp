#include "core/trace/network/NetworkView.h"

#include "core/data/Colours.h"
#include "core/data/network/Solids.h"
#include "core/trace/Tracing.h"

namespace voxloom::trace {
namespace {

/// In the order of the choices.
enum class Colouring : std::uint8_t { Cost, Radius, Order, Branch, Piece, Network, Type };

glm::vec4 endOf(const Network& network, int node, int toward) {
    return {network.nodes[node].position, network.radiusToward(node, toward)};
}

/// For SWC's undefined, soma, axon, basal and apical dendrite, and for any other.
glm::vec3 colourOfType(int type) {
    constexpr std::array<glm::vec3, 6> colours{
        {{1, 0.7, 0.3}, {1, 1, 1}, {0.6, 0.6, 0.65}, {0.2, 0.85, 0.3}, {0.95, 0.25, 0.9}, {0.3, 0.7, 1}}};
    return colours.at(type < 0 ? 0 : std::min(type, 5));
}

/// Somata, and nodes that are alone.
void addBalls(const Network& network, glm::vec3 colour, std::vector<Capsule>& capsules) {
    std::vector<Cone> cones;
    for (int number = 0; number < std::ssize(network.nodes); ++number) {
        if (const Node& node = network.nodes[number]; node.isSoma() || node.neighbours.empty()) {
            cones.clear();
            addConesOf(network, number, cones);
            for (const Cone& cone : cones) {
                const auto isOfSoma = [&](int other) {
                    return network.nodes[other].isSoma() && network.nodes[other].position == cone.to;
                };
                if (cone.from == cone.to || std::ranges::any_of(node.neighbours, isOfSoma)) {
                    capsules.push_back({{cone.from, cone.fromRadius},
                                        {cone.to, cone.toRadius},
                                        {node.isSoma() ? colourOfType(somaType) : colour, 0}});
                }
            }
        }
    }
}

Capsule markerAt(glm::dvec3 point, double radius, glm::vec3 colour) {
    return {{point, 1.1 * radius}, {point, 1.1 * radius}, {colour, 1}};
}

/// Each node's distance from its root, along the branch that first reaches it.
std::vector<double> waysFromRoots(const Proofread& whole) {
    std::vector<double> ways(whole.network.nodes.size());
    for (const auto& branch : whole.branches) {
        for (std::size_t place = 1; place < branch.nodes.size(); ++place) {
            double& way = ways[branch.nodes[place]];
            way = way > 0 ? way
                          : ways[branch.nodes[place - 1]] +
                                whole.network.distance(branch.nodes[place - 1], branch.nodes[place]);
        }
    }
    return ways;
}

void addMarkers(const Network& network, std::vector<Capsule>& capsules) {
    for (const auto& node : network.nodes) {
        const auto* kind = std::ranges::find(endKinds, node.stop, &EndKind::stop);
        if (node.neighbours.size() == 1 && kind != endKinds.end()) {
            capsules.push_back(markerAt(node.position, node.radius, kind->colour));
        }
    }
    for (const int root : network.roots) {
        if (const Node& node = network.nodes[root]; !node.isSoma()) {
            capsules.push_back(markerAt(node.position, 1.1 * node.radius, glm::vec3(1)));
        }
    }
}

Capsule anchorAt(const Network& network, glm::dvec3 place) {
    const auto spot = network.spotNear(place, 0);
    return markerAt(place, spot ? 1.2 * network.nodes[spot->node].radius : 0, {0.2, 1, 1});
}

double gradeOf(const Network& network, const Branch& branch, int node, Colouring colouring) {
    return std::array<double, 3>{network.nodes[node].cost, network.nodes[node].radius,
                                 static_cast<double>(branch.order)}
        .at(static_cast<int>(colouring));
}

double highestGrade(const Network& network, std::span<const Branch> branches, Colouring colouring) {
    if (colouring == Colouring::Cost) {
        return 0.6;
    }
    double highest = 1e-30;
    for (const auto& branch : branches) {
        for (const int node : branch.nodes) {
            highest = std::max(highest, gradeOf(network, branch, node, colouring));
        }
    }
    return highest;
}

} // namespace

std::vector<Capsule> capsulesOf(const NetworkOutcome& outcome, const Parameters& appearance, const std::string& unit,
                                double growth, NetworkDrawing& drawing) {
    const auto& [network, branches, pieces, loops, ends, doubts] = *outcome.whole;
    const auto colouring = appearance.choice<Colouring>("colour-by");
    const bool graded = colouring <= Colouring::Order && !branches.empty();
    drawing.rangeTitle =
        graded ? std::array<std::string, 3>{"Cost", "Radius, " + unit, "Order"}.at(static_cast<int>(colouring)) : "";
    drawing.range = {0, graded ? highestGrade(network, branches, colouring) : 1};
    const auto ways = waysFromRoots(*outcome.whole);
    const double reached = growth < 1 && !ways.empty() ? growth * std::ranges::max(ways) : 1e300;
    std::vector<Capsule> capsules;
    capsules.reserve(network.nodes.size() + 2 * branches.size() + network.roots.size());
    for (std::size_t number = 0; number < branches.size(); ++number) {
        const auto& branch = branches[number];
        const glm::vec3 own =
            pointOf(colouring == Colouring::Network
                        ? appearance.numbers("colour")
                        : bundleColour(colouring == Colouring::Piece ? branch.piece : static_cast<int>(number)));
        for (std::size_t place = 1; place < branch.nodes.size() && ways[branch.nodes[place - 1]] < reached; ++place) {
            const int first = branch.nodes[place - 1];
            const int second = branch.nodes[place];
            glm::vec4 paint(colouring == Colouring::Type ? colourOfType(network.nodes[second].type) : own, 0);
            if (number == outcome.selectedBranch) {
                paint = {1, 0.3, 0.05, 0};
            } else if (graded) {
                paint = {gradeOf(network, branch, first, colouring) / drawing.range.high,
                         gradeOf(network, branch, second, colouring) / drawing.range.high, 0, -1};
            }
            capsules.push_back({endOf(network, first, second), endOf(network, second, first), paint});
        }
    }
    addBalls(network, pointOf(appearance.numbers("colour")), capsules);
    if (appearance.flag("ends") && growth >= 1) {
        addMarkers(network, capsules);
    }
    if (appearance.isSet("anchor")) {
        capsules.push_back(anchorAt(network, pointOf(appearance.numbers("anchor"))));
    }
    return capsules;
}

void addCapsules(const Network& network, const Grid& grid, glm::vec3 colour, std::vector<Capsule>& capsules) {
    const auto endAt = [&, toWorld = tracerToWorld(grid), voxel = unitOf(grid)](int node) {
        return glm::vec4(glm::dvec3(toWorld * glm::dvec4(network.nodes[node].position, 1)),
                         network.nodes[node].radius * voxel);
    };
    capsules.reserve(capsules.size() + 2 * network.nodes.size());
    network.forEachLink([&](int first, int second) { capsules.push_back({endAt(first), endAt(second), {colour, 0}}); });
}

} // namespace voxloom::trace
