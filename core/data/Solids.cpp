#include "core/data/Solids.h"

#include <glm/matrix.hpp>

namespace voxloom {
namespace {

constexpr unsigned ringCorners = 16;

/// Rings along a tube, each turned as little as can be from the last, and closed at both ends by a point.
class TubeBuilder {
public:
    TubeBuilder(std::string name, glm::dvec3 tip, glm::dvec3 heading)
        : mesh_{std::move(name), {tip}}, side_(perpendicularsTo(heading).first) {}

    void addRing(glm::dvec3 centre, glm::dvec3 heading, double radius) {
        const glm::dvec3 kept = side_ - glm::dot(side_, heading) * heading;
        side_ = glm::length(kept) > 1e-3 ? glm::normalize(kept) : glm::dvec3(perpendicularsTo(heading).first);
        const auto first = static_cast<unsigned>(mesh_.points.size());
        for (unsigned corner = 0; corner < ringCorners; ++corner) {
            const double angle = 2 * std::numbers::pi * corner / ringCorners;
            mesh_.points.emplace_back(
                centre + radius * (std::cos(angle) * side_ + std::sin(angle) * glm::cross(heading, side_)));
            const unsigned here = first + corner;
            const unsigned next = first + (corner + 1) % ringCorners;
            mesh_.triangles.emplace_back(first > 1 ? here - ringCorners : 0, next, here);
            if (first > 1) {
                mesh_.triangles.emplace_back(here - ringCorners, next - ringCorners, next);
            }
        }
    }

    [[nodiscard]] io::Mesh closed(glm::dvec3 tip) && {
        const auto last = static_cast<unsigned>(mesh_.points.size());
        mesh_.points.emplace_back(tip);
        for (unsigned corner = 0; corner < ringCorners; ++corner) {
            mesh_.triangles.emplace_back(last - ringCorners + corner, last - ringCorners + (corner + 1) % ringCorners,
                                         last);
        }
        return std::move(mesh_);
    }

private:
    io::Mesh mesh_;
    glm::dvec3 side_;
};

io::Mesh surfaceOf(const Network& network, const std::vector<int>& path, std::string name) {
    const auto nodeAt = [&](std::ptrdiff_t place) -> const Node& {
        return network.nodes[path[std::clamp<std::ptrdiff_t>(place, 0, std::ssize(path) - 1)]];
    };
    const auto headingAt = [&](std::ptrdiff_t place) {
        const glm::dvec3 chord = nodeAt(place + 1).position - nodeAt(place - 1).position;
        return glm::length(chord) > 0 ? glm::normalize(chord) : glm::dvec3(1, 0, 0);
    };
    const auto last = std::ssize(path) - 1;
    TubeBuilder tube(std::move(name), nodeAt(0).position - nodeAt(0).radius * headingAt(0), headingAt(0));
    const auto addRing = [&](std::ptrdiff_t place, double latitude) {
        const Node& node = nodeAt(place);
        tube.addRing(node.position + node.radius * std::sin(latitude) * headingAt(place), headingAt(place),
                     node.radius * std::cos(latitude));
    };
    for (const double latitude : {-1.1, -0.55}) {
        addRing(0, latitude);
    }
    for (std::ptrdiff_t place = 0; place <= last; ++place) {
        addRing(place, 0);
    }
    for (const double latitude : {0.55, 1.1}) {
        addRing(last, latitude);
    }
    return std::move(tube).closed(nodeAt(last).position + nodeAt(last).radius * headingAt(last));
}

} // namespace

Volume maskOf(const Network& network, const Grid& grid) {
    auto mask = Volume::zeros(grid, 1, DataType::UInt8);
    const glm::dmat4 toVoxels = grid.worldToVoxel();
    const glm::dmat3 rows = glm::transpose(glm::dmat3(toVoxels));
    const glm::dvec3 voxelsInUnit(glm::length(rows[0]), glm::length(rows[1]), glm::length(rows[2]));
    network.forEachLink([&](int first, int second) {
        const Node& one = network.nodes[first];
        const Node& other = network.nodes[second];
        const glm::dvec3 from = toVoxels * glm::dvec4(one.position, 1);
        const glm::dvec3 to = toVoxels * glm::dvec4(other.position, 1);
        const glm::dvec3 reach = std::max(one.radius, other.radius) * voxelsInUnit + 1.0;
        const auto within = [&](glm::dvec3 voxel) {
            return glm::ivec3(glm::clamp(voxel, glm::dvec3(0), glm::dvec3(grid.shape)));
        };
        const glm::ivec3 low = within(glm::min(from, to) - reach);
        const Grid box{within(glm::max(from, to) + reach + 1.0) - low};
        for (std::size_t index = 0; index < box.voxelCount(); ++index) {
            const glm::dvec3 voxel = low + box.voxelAt(index);
            const glm::dvec3 point = grid.toWorld(voxel);
            const double share = shareNearest(one.position, other.position, point);
            const glm::dvec3 offAxis = glm::abs(glm::mix(from, to, shareNearest(from, to, voxel)) - voxel);
            if (glm::distance(point, glm::mix(one.position, other.position, share)) <=
                    std::lerp(one.radius, other.radius, share) ||
                std::max({offAxis.x, offAxis.y, offAxis.z}) <= 0.5) {
                mask.stored<std::uint8_t>()[grid.indexOf(voxel)] = 1;
            }
        }
    });
    return mask;
}

std::vector<io::Mesh> surfacesOf(const Network& network) {
    std::vector<io::Mesh> meshes;
    for (const auto& branch : branchesOf(network)) {
        meshes.push_back(surfaceOf(network, branch.nodes, "branch " + std::to_string(meshes.size() + 1)));
    }
    network.forEachLink([&](int first, int second) {
        if (first == second) {
            meshes.push_back(surfaceOf(network, {first}, "soma"));
        }
    });
    return meshes;
}

} // namespace voxloom
