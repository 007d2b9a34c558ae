#include "core/trace/Phantom.h"

#include "core/data/network/Network.h"

#include <glm/ext/matrix_transform.hpp>

#include <bit>
#include <deque>
#include <random>

namespace voxloom::trace {
namespace {

double distanceToSegment(glm::dvec3 from, glm::dvec3 to, glm::dvec3 point) {
    return glm::distance(point, glm::mix(from, to, shareNearest(from, to, point)));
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
        const glm::dvec3 offset = glm::dvec3(neighbourStep(point)) / 3.0;
        cover |= distanceToSegment(from, to, grid.toWorld(glm::dvec3(voxel) + offset)) <= radius ? 1U << point : 0;
    }
    return cover;
}

struct Shoot {
    glm::dvec3 place;
    glm::dvec3 heading;
    double radius;
};

struct Tree {
    glm::dvec3 corner;
    double thinnest;
    std::mt19937 random;
    std::vector<Tube> tubes;

    glm::dvec3 anyWay() {
        const auto share = [&] { return static_cast<double>(random()) / 0x1p31 - 1; };
        return {share(), share(), share()};
    }

    [[nodiscard]] bool hasRoom(const Shoot& shoot, glm::dvec3 start) const {
        const glm::dvec3 room = glm::min(shoot.place, corner - shoot.place);
        const auto keepsClear = [&](const Tube& other) {
            const bool isKin = other.axis.front() == start || other.axis.back() == start;
            return glm::distance(other.axis.front(), shoot.place) > 70 * thinnest ||
                   (isKin && glm::distance(start, shoot.place) < 9 * shoot.radius) ||
                   distanceToAxis(other, shoot.place) > 1.5 * (other.radius + shoot.radius) + 4 * thinnest;
        };
        return std::min({room.x, room.y, room.z}) > 2 * shoot.radius && std::ranges::all_of(tubes, keepsClear);
    }

    /// Adds a winding tube and returns its tip, unless it runs into something.
    std::optional<Shoot> grow(Shoot shoot) {
        Tube tube{{shoot.place}, shoot.radius};
        for (const glm::dvec3 bend = 0.08 * anyWay(); tube.axis.size() < 12; tube.axis.push_back(shoot.place)) {
            shoot.heading = glm::normalize(shoot.heading + bend + 0.1 * anyWay() + 0.1 * (0.5 - shoot.place / corner));
            shoot.place += (0.3 * shoot.radius + 1.8 * thinnest) * shoot.heading;
            if (!hasRoom(shoot, tube.axis.front())) {
                return std::nullopt;
            }
        }
        tubes.push_back(std::move(tube));
        return shoot;
    }
};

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

std::vector<Tube> grownTree(glm::dvec3 corner, double trunkRadius, unsigned seed) {
    Tree tree{corner, trunkRadius / 3.5, std::mt19937(seed)};
    for (std::deque<Shoot> shoots{{{3 * trunkRadius, corner.y / 2, corner.z / 2}, {1, 0, 0}, trunkRadius}};
         !shoots.empty(); shoots.pop_front()) {
        std::optional<Shoot> tip;
        for (int attempt = 0; attempt < 12 && !tip; ++attempt) {
            tip = tree.grow(shoots.front());
        }
        if (!tip) {
            continue;
        }
        const glm::dvec3 aside = glm::normalize(glm::cross(tip->heading, tree.anyWay() * corner.x / corner));
        for (const auto& [turn, thinning] : {std::pair{0.5, 0.88}, {-1.0, 0.7}}) {
            shoots.push_back({tip->place, glm::normalize(tip->heading + turn * aside),
                              std::max(thinning * tip->radius, tree.thinnest)});
        }
    }
    return tree.tubes;
}

io::VolumeFile makeVessels() {
    const Grid grid{{256, 200, 56}, glm::scale(glm::dmat4(1), {0.5, 0.5, 1}), "µm"};
    return {.volume = imageOfTubes(grid, grownTree(grid.bounds().high, 2.6, 3), 100, 6, 1)};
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

} // namespace voxloom::trace
