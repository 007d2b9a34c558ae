#include "tests/support/Tubes.h"

#include <bit>
#include <random>

namespace voxloom::test {
namespace {

double distanceToSegment(glm::dvec3 from, glm::dvec3 to, glm::dvec3 point) {
    return glm::distance(
        point,
        glm::mix(from, to, std::clamp(glm::dot(point - from, to - from) / glm::dot(to - from, to - from), 0.0, 1.0)));
}

/// A bit for each of 27 points in the voxel.
std::uint32_t coverOf(const Grid& grid, glm::ivec3 voxel, glm::dvec3 from, glm::dvec3 to, double radius) {
    constexpr std::uint32_t all = (1U << 27U) - 1;
    const double beyond = distanceToSegment(from, to, grid.toWorld(voxel)) - radius;
    if (std::abs(beyond) > glm::length(grid.spacing()) / 2) {
        return beyond < 0 ? all : 0;
    }
    std::uint32_t cover = 0;
    for (int point = 0; point < 27; ++point) {
        const glm::dvec3 offset = glm::dvec3(glm::ivec3(point % 3, point / 3 % 3, point / 9) - 1) / 3.0;
        cover |= distanceToSegment(from, to, grid.toWorld(glm::dvec3(voxel) + offset)) <= radius ? 1U << point : 0;
    }
    return cover;
}

} // namespace

Tube tubeAlong(const std::function<glm::dvec3(double)>& curve, double radius, int segments) {
    Tube tube{{}, radius};
    for (int point = 0; point <= segments; ++point) {
        tube.axis.push_back(curve(static_cast<double>(point) / segments));
    }
    return tube;
}

Tube straightTube(glm::dvec3 from, glm::dvec3 to, double radius) {
    return tubeAlong([&](double share) { return glm::mix(from, to, share); }, radius, 8);
}

double distanceToAxis(const Tube& tube, glm::dvec3 point) {
    double nearest = std::numeric_limits<double>::max();
    for (std::size_t next = 1; next < tube.axis.size(); ++next) {
        nearest = std::min(nearest, distanceToSegment(tube.axis[next - 1], tube.axis[next], point));
    }
    return nearest;
}

Volume imageOfTubes(const Grid& grid, std::span<const Tube> tubes, double contrast, double noise, unsigned seed) {
    std::vector<std::uint32_t> covers(grid.voxelCount());
    for (const auto& [axis, radius] : tubes) {
        for (std::size_t next = 1; next < axis.size(); ++next) {
            const glm::ivec3 low = glm::max(grid.voxelNear(glm::min(axis[next - 1], axis[next]) - radius) - 1, 0);
            const glm::ivec3 high =
                glm::min(grid.voxelNear(glm::max(axis[next - 1], axis[next]) + radius) + 2, grid.shape);
            const Grid box{glm::max(high - low, 0)};
            for (std::size_t index = 0; index < box.voxelCount(); ++index) {
                const glm::ivec3 voxel = low + box.voxelAt(index);
                covers[grid.indexOf(voxel)] |= coverOf(grid, voxel, axis[next - 1], axis[next], radius);
            }
        }
    }
    std::mt19937 random(seed);
    std::normal_distribution<double> normal;
    auto volume = Volume::zeros(grid, 1, DataType::UInt8);
    std::ranges::transform(covers, volume.stored<std::uint8_t>().begin(), [&](std::uint32_t cover) {
        return static_cast<std::uint8_t>(
            std::clamp(128.5 + contrast * std::popcount(cover) / 27 + noise * normal(random), 0.0, 255.0));
    });
    return volume;
}

} // namespace voxloom::test
