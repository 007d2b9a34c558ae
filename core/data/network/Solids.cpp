#include "core/data/network/Solids.h"

#include <glm/matrix.hpp>

#include <algorithm>

namespace voxloom {

bool marksWidthOfSoma(const Network& network, int node) {
    const auto isRim = [&](int rim, int middle) {
        const Node& own = network.nodes[rim];
        return own.isSoma() && own.neighbours.size() == 1 && own.radius == network.nodes[middle].radius &&
               std::abs(network.distance(rim, middle) - own.radius) < 0.05 * own.radius;
    };
    const auto& neighbours = network.nodes[node].neighbours;
    return neighbours.size() == 1 && isRim(node, neighbours[0]) && network.nodes[neighbours[0]].isSoma() &&
           std::ranges::count_if(network.nodes[neighbours[0]].neighbours,
                                 [&](int other) { return isRim(other, neighbours[0]); }) == 2;
}

void addConesOf(const Network& network, int node, std::vector<Cone>& cones) {
    const Node& own = network.nodes[node];
    if (marksWidthOfSoma(network, node)) {
        return;
    }
    if (own.isSoma() || own.neighbours.empty()) {
        cones.push_back({own.position, own.position, own.radius, own.radius});
    }
    for (const int other : own.neighbours) {
        if (node < other && !marksWidthOfSoma(network, other)) {
            cones.push_back({own.position, network.nodes[other].position, network.radiusToward(node, other),
                             network.radiusToward(other, node)});
        }
    }
}

Volume maskOf(const Network& network, const Grid& grid, bool withAxes) {
    auto mask = Volume::zeros(grid, 1, DataType::UInt8);
    const glm::dmat4 toVoxels = grid.worldToVoxel();
    const glm::dvec3 voxelsInUnit = grid.voxelsPerUnit();
    std::vector<Cone> cones;
    for (int node = 0; node < std::ssize(network.nodes); ++node) {
        addConesOf(network, node, cones);
    }
    for (const Cone& cone : cones) {
        const glm::dvec3 from = toVoxels * glm::dvec4(cone.from, 1);
        const glm::dvec3 to = toVoxels * glm::dvec4(cone.to, 1);
        const glm::dvec3 reach = std::max(cone.fromRadius, cone.toRadius) * voxelsInUnit + 1.0;
        const auto within = [&](glm::dvec3 voxel) {
            return glm::ivec3(glm::clamp(voxel, glm::dvec3(0), glm::dvec3(grid.shape)));
        };
        const glm::ivec3 low = within(glm::min(from, to) - reach);
        const Grid box{within(glm::max(from, to) + reach + 1.0) - low};
        for (std::size_t index = 0; index < box.voxelCount(); ++index) {
            const glm::dvec3 voxel = low + box.voxelAt(index);
            const glm::dvec3 offAxis = glm::abs(glm::mix(from, to, shareNearest(from, to, voxel)) - voxel);
            if (cone.beyondWall(grid.toWorld(voxel)) <= 0 ||
                (withAxes && std::max({offAxis.x, offAxis.y, offAxis.z}) <= 0.5)) {
                mask.stored<std::uint8_t>()[grid.indexOf(voxel)] = 1;
            }
        }
    }
    return mask;
}

} // namespace voxloom
