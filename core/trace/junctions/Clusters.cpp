#include "core/trace/junctions/Clusters.h"

#include "core/compute/Parallel.h"
#include "core/trace/Rules.h"
#include "core/trace/junctions/Ascents.h"
#include "core/trace/linking/LinkingCells.h"

#include <utility>

namespace voxloom::trace {
namespace {

/// In voxels: how far from a junction a cluster goes.
constexpr double armLength = 16;

/// A thick tube has no one ridge, but a short swelling of a thin one has.
std::vector<bool> movableNodes(const Network& network, double leastSoma) {
    constexpr std::size_t longestSwelling = 12;
    const auto isThick = [&](int node) { return network.nodes[node].radius > thickRadius; };
    std::vector<bool> mayMove(network.nodes.size());
    std::vector<bool> isSeen(network.nodes.size());
    std::vector<int> stretch;
    for (int first = 0; first < std::ssize(network.nodes); ++first) {
        if (isSeen[first]) {
            continue;
        }
        stretch.assign(1, first);
        isSeen[first] = true;
        for (std::size_t next = 0; next < stretch.size() && isThick(first); ++next) {
            for (const int other : network.nodes[stretch[next]].neighbours) {
                if (isThick(other) && !isSeen[other]) {
                    isSeen[other] = true;
                    stretch.push_back(other);
                }
            }
        }
        for (const int number : stretch) {
            const Node& node = network.nodes[number];
            mayMove[number] = stretch.size() <= longestSwelling && node.radius <= 2 * thickRadius &&
                              (node.type == 0 || node.radius < leastSoma) && node.stop != EndReason::Edge;
        }
    }
    return mayMove;
}

void fixBranchAt(glm::vec3 place, const Network& network, std::vector<bool>& mayMove) {
    if (const auto spot = network.spotNear(place, clusterMargin); spot && spot->node != spot->other) {
        for (const auto& half : {network.walk(spot->node, spot->other), network.walk(spot->other, spot->node)}) {
            for (const int node : half) {
                mayMove[node] = mayMove[node] && network.nodes[node].neighbours.size() > 2;
            }
        }
    }
}

std::vector<bool> nearJunctions(const Network& network, const Field& field, const FixedNodes& fixed) {
    auto mayMove = movableNodes(network, fixed.leastSoma);
    for (const glm::vec3 seed : fixed.seeds) {
        fixBranchAt(seed, network, mayMove);
    }
    std::vector<bool> isNear(network.nodes.size());
    for (int junction = 0; junction < std::ssize(network.nodes); ++junction) {
        if (network.nodes[junction].neighbours.size() < 3 || !mayMove[junction]) {
            continue;
        }
        for (const int through : network.nodes[junction].neighbours) {
            double length = 0;
            for (int last = junction; const int node : network.walk(junction, through)) {
                const glm::dvec3 step =
                    network.nodes[node].position - network.nodes[std::exchange(last, node)].position;
                length += glm::length(step / glm::dvec3(field.sides));
                if (length > armLength || !mayMove[node]) {
                    break;
                }
                isNear[node] = true;
            }
        }
    }
    return isNear;
}

Cluster clusterFrom(int first, const Network& network, const std::vector<bool>& isNear, std::vector<bool>& isTaken) {
    Cluster cluster{{first}};
    isTaken[first] = true;
    for (std::size_t next = 0; next < cluster.nodes.size(); ++next) {
        const int node = cluster.nodes[next];
        for (const int other : network.nodes[node].neighbours) {
            if (!isNear[other]) {
                cluster.exits.emplace_back(node, other);
            } else if (!isTaken[other]) {
                isTaken[other] = true;
                cluster.nodes.push_back(other);
            }
        }
    }
    return cluster;
}

void findCells(Cluster& cluster, const Network& network, const Field& field) {
    for (const int node : cluster.nodes) {
        const ClusterNode own{network.nodes[node].position, static_cast<float>(network.nodes[node].radius)};
        const glm::vec3 middle = own.position / field.sides;
        const glm::vec3 reach = own.reachIn(field.sides);
        forCellsIn(glm::floor(middle - reach), glm::ceil(middle + reach), field.shape,
                   [&](std::size_t cell) { cluster.cells.push_back(static_cast<std::uint32_t>(cell)); });
    }
    std::ranges::sort(cluster.cells);
    cluster.cells.erase(std::ranges::unique(cluster.cells).begin(), cluster.cells.end());
    cluster.cells.shrink_to_fit();
}

} // namespace

std::vector<Cluster> clustersOf(const Network& network, const Field& field, const FixedNodes& fixed,
                                std::size_t mostCells) {
    const auto isNear = nearJunctions(network, field, fixed);
    const auto isThin = [&](int node) { return network.nodes[node].radius <= thickRadius; };
    std::vector<bool> isTaken(isNear.size());
    std::vector<Cluster> clusters;
    for (int first = 0; first < std::ssize(isNear); ++first) {
        if (isNear[first] && !isTaken[first]) {
            Cluster cluster = clusterFrom(first, network, isNear, isTaken);
            if (2 * std::ranges::count_if(cluster.nodes, isThin) > std::ssize(cluster.nodes)) {
                clusters.push_back(std::move(cluster));
            }
        }
    }
    parallelForEach(clusters.size(), [&](std::size_t number) { findCells(clusters[number], network, field); });
    std::erase_if(clusters, [&](const Cluster& cluster) { return cluster.cells.size() > mostCells; });
    std::ranges::stable_sort(clusters, {}, [](const Cluster& cluster) { return cluster.cells.front(); });
    return clusters;
}

} // namespace voxloom::trace
