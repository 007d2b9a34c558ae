// Marching tetrahedra over the distance from the tubes' walls, in only those bricks of a lattice that a tube reaches.

#include "core/data/network/TubeSurface.h"

#include "core/base/Text.h"
#include "core/compute/Forest.h"
#include "core/compute/Parallel.h"
#include "core/data/network/Solids.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numbers>
#include <unordered_map>

namespace voxloom {
namespace {

constexpr int brickSide = 8;
/// Of the lattice along an axis, so that a point and a direction from it fit 64 bits.
constexpr int bitsOfAxis = 20;

std::uint64_t packed(glm::ivec3 point) {
    const glm::u64vec3 wide(point);
    return wide.x | wide.y << unsigned{bitsOfAxis} | wide.z << (2U * bitsOfAxis);
}

/// Cones in steps of a lattice that begins a little before them.
struct TubeLattice {
    glm::dvec3 origin{0};
    double step = 1;
    std::vector<Cone> cones;
    /// About how many the surface has.
    double triangles = 0;
    /// In steps: a corner of a triangle keeps this far from the lattice's points, so that no two coincide as floats.
    double margin = 0;
};

/// A tube that is 1.2 steps in radius holds a chain of lattice points, and so stays whole.
TubeLattice latticeFor(std::vector<Cone> cones, double medianRadius) {
    double least = medianRadius;
    double greatest = 0;
    Box box{cones.front().from, cones.front().from};
    for (const Cone& cone : cones) {
        for (const auto& [place, radius] : {std::pair{cone.from, cone.fromRadius}, {cone.to, cone.toRadius}}) {
            least = radius > 0 ? std::min(least, radius) : least;
            greatest = std::max(greatest, radius);
            box = {glm::min(box.low, place - radius), glm::max(box.high, place + radius)};
        }
    }
    TubeLattice lattice{.step = std::max(std::clamp(least / 1.2, medianRadius / 12, medianRadius / 3), greatest / 100)};
    least = 1.2 * lattice.step;
    const double furthest = std::max(glm::length(box.low), glm::length(box.high));
    lattice.margin = std::max(0.05, 2 * furthest * std::numeric_limits<float>::epsilon() / lattice.step);
    lattice.origin = box.low - least - 4 * lattice.step;
    for (Cone& cone : cones) {
        cone = {(cone.from - lattice.origin) / lattice.step, (cone.to - lattice.origin) / lattice.step,
                std::max(cone.fromRadius, least) / lattice.step, std::max(cone.toRadius, least) / lattice.step};
        const double length = cone.from == cone.to ? 2 * cone.fromRadius : glm::distance(cone.from, cone.to);
        lattice.triangles += 9 * std::numbers::pi * (cone.fromRadius + cone.toRadius) * length;
    }
    lattice.cones = std::move(cones);
    if (glm::distance(box.low, box.high) / lattice.step > 1e6 || lattice.margin > 0.45) {
        throw InputError("The tubes are too thin for a surface in single precision, as far from zero as they reach.");
    }
    return lattice;
}

struct TubeBrick {
    glm::ivec3 corner{0};
    std::vector<const Cone*> cones;
};

std::vector<TubeBrick> bricksOf(const TubeLattice& lattice) {
    std::map<std::uint64_t, TubeBrick> bricks;
    for (const Cone& cone : lattice.cones) {
        const double reach = std::max(cone.fromRadius, cone.toRadius) + 2;
        // The box around a long oblique tube is mostly empty.
        const int parts = static_cast<int>(glm::distance(cone.from, cone.to) / (reach + brickSide)) + 1;
        for (int part = 0; part < parts; ++part) {
            const glm::dvec3 one = glm::mix(cone.from, cone.to, static_cast<double>(part) / parts);
            const glm::dvec3 other = glm::mix(cone.from, cone.to, (part + 1.0) / parts);
            const glm::ivec3 low = glm::ivec3(glm::max(glm::min(one, other) - reach, 0.0)) / brickSide;
            const Grid box{glm::ivec3(glm::max(one, other) + reach) / brickSide - low + 1};
            for (std::size_t index = 0; index < box.voxelCount(); ++index) {
                const glm::ivec3 corner = brickSide * (low + box.voxelAt(index));
                TubeBrick& brick = bricks.try_emplace(packed(corner), corner).first->second;
                if (brick.cones.empty() || brick.cones.back() != &cone) {
                    brick.cones.push_back(&cone);
                }
            }
        }
    }
    std::vector<TubeBrick> all;
    all.reserve(bricks.size());
    for (auto& [key, brick] : bricks) {
        all.push_back(std::move(brick));
    }
    return all;
}

/// Where the wall crosses an edge of the lattice, which every brick knows by the same key.
struct WallCrossing {
    std::uint64_t edge = 0;
    glm::dvec3 point{0};
};

struct LatticePoint {
    glm::ivec3 place;
    double beyondWall;
};

WallCrossing crossingBetween(const LatticePoint& inner, const LatticePoint& outer, double margin) {
    const glm::u64vec3 way(glm::abs(outer.place - inner.place));

    const double share = std::clamp(inner.beyondWall / (inner.beyondWall - outer.beyondWall), margin, 1 - margin);
    return {packed(glm::min(inner.place, outer.place)) << 3U | way.x | way.y << 1U | way.z << 2U,
            glm::mix(glm::dvec3(inner.place), glm::dvec3(outer.place), share)};
}

void addTrianglesOf(std::array<LatticePoint, 4> corners, double margin, std::vector<WallCrossing>& triangles) {
    std::ranges::sort(corners, {}, &LatticePoint::beyondWall);
    const auto inside = std::ranges::count_if(corners, [](const auto& corner) { return corner.beyondWall < 0; });
    const auto add = [&](std::array<int, 6> ends) {
        std::array<glm::ivec3, 3> middles{};
        for (std::size_t side = 0; side < 3; ++side) {
            const LatticePoint& inner = corners.at(ends.at(2 * side));
            const LatticePoint& outer = corners.at(ends.at(2 * side + 1));
            triangles.push_back(crossingBetween(inner, outer, margin));
            middles.at(side) = inner.place + outer.place;
        }
        const glm::dvec3 normal = glm::cross(glm::dvec3(middles[1] - middles[0]), glm::dvec3(middles[2] - middles[0]));
        if (glm::dot(normal, glm::dvec3(corners.at(ends[1]).place - corners.at(ends[0]).place)) < 0) {
            std::swap(triangles.back(), triangles[triangles.size() - 2]);
        }
    };
    if (inside == 1) {
        add({0, 1, 0, 2, 0, 3});
    } else if (inside == 2) {
        add({0, 2, 0, 3, 1, 3});
        add({0, 2, 1, 3, 1, 2});
    } else if (inside == 3) {
        add({0, 3, 1, 3, 2, 3});
    }
}

/// Three crossings for each.
std::vector<WallCrossing> trianglesIn(const TubeBrick& brick, double margin) {
    const Grid points{glm::ivec3(brickSide + 1)};
    std::vector<double> distances(points.voxelCount(), 2);
    for (std::size_t index = 0; index < distances.size(); ++index) {
        for (const Cone* cone : brick.cones) {
            distances[index] = std::min(distances[index], cone->beyondWall(brick.corner + points.voxelAt(index)));
        }
    }
    std::vector<WallCrossing> triangles;
    const Grid cells{glm::ivec3(brickSide)};
    for (std::size_t index = 0; index < cells.voxelCount(); ++index) {
        const glm::ivec3 cell = cells.voxelAt(index);
        const auto at = [&](glm::ivec3 step) {
            return LatticePoint{brick.corner + cell + step, distances[points.indexOf(cell + step)]};
        };
        // Each tetrahedron is a walk along the three axes, in one of their six orders.
        for (int order = 0; order < 6; ++order) {
            glm::ivec3 first(0);
            glm::ivec3 allButLast(1);
            first[order / 2] = 1;
            allButLast[(order / 2 + 1 + order % 2) % 3] = 0;
            addTrianglesOf({at(glm::ivec3(0)), at(first), at(allButLast), at(glm::ivec3(1))}, margin, triangles);
        }
    }
    return triangles;
}

/// A crevice between tubes can leave a speck or a void of a lattice point or two.
void keepLargestShell(io::Mesh& mesh) {
    auto parents = countingTo(mesh.points.size());
    const Forest forest{parents.data()};
    for (const auto corners : mesh.triangles) {
        forest.join(corners.x, corners.y);
        forest.join(corners.x, corners.z);
    }
    std::vector<std::uint32_t> counts(parents.size());
    for (std::uint32_t point = 0; point < parents.size(); ++point) {
        ++counts[forest.rootOf(point)];
    }
    const auto largest = static_cast<std::uint32_t>(std::ranges::max_element(counts) - counts.begin());
    std::erase_if(mesh.triangles, [&](glm::uvec3 corners) { return forest.rootOf(corners.x) != largest; });
    std::vector<std::uint32_t> numbers(parents.size());
    std::uint32_t kept = 0;
    for (std::uint32_t point = 0; point < parents.size(); ++point) {
        if (forest.rootOf(point) == largest) {
            numbers[point] = kept;
            mesh.points[kept++] = mesh.points[point];
        }
    }
    mesh.points.resize(kept);
    for (auto& corners : mesh.triangles) {
        corners = {numbers[corners.x], numbers[corners.y], numbers[corners.z]};
    }
}

io::Mesh surfaceOn(const TubeLattice& lattice, const std::function<void(double)>& progress) {
    constexpr std::size_t batch = 256;
    const auto bricks = bricksOf(lattice);
    io::Mesh mesh;
    std::unordered_map<std::uint64_t, std::uint32_t> numbers;
    const auto numberOf = [&](const WallCrossing& crossing) {
        const auto [entry, isNew] = numbers.try_emplace(crossing.edge, mesh.points.size());
        if (isNew) {
            mesh.points.emplace_back(lattice.origin + lattice.step * crossing.point);
        }
        return entry->second;
    };
    for (std::size_t first = 0; first < bricks.size(); first += batch) {
        progress(static_cast<double>(first) / static_cast<double>(bricks.size()));
        std::vector<std::vector<WallCrossing>> found(std::min(batch, bricks.size() - first));
        parallelFor(found.size(), [&](std::size_t begin, std::size_t end) {
            for (std::size_t place = begin; place < end; ++place) {
                found[place] = trianglesIn(bricks[first + place], lattice.margin);
            }
        });
        for (const auto& corners : found) {
            for (std::size_t place = 0; place < corners.size(); place += 3) {
                mesh.triangles.push_back(
                    {numberOf(corners[place]), numberOf(corners[place + 1]), numberOf(corners[place + 2])});
            }
        }
    }
    keepLargestShell(mesh);
    return mesh;
}

/// Of the radii that are known; or zero.
double medianRadiusOf(const Network& network, const std::vector<int>& nodes) {
    std::vector<float> radii;
    for (const int node : nodes) {
        if (network.nodes[node].radius > 0) {
            radii.push_back(static_cast<float>(network.nodes[node].radius));
        }
    }
    return quantileOf(std::move(radii), 0.5);
}

} // namespace

std::vector<io::Mesh> surfacesOf(const Network& network, const Progress& progress) {
    std::vector<TubeLattice> lattices;
    double triangles = 0;
    for (const auto& piece : network.pieces()) {
        std::vector<Cone> cones;
        for (const int node : piece) {
            addConesOf(network, node, cones);
        }
        const double radius = medianRadiusOf(network, piece);
        if (radius <= 0) {
            throw InputError("Piece " + countText(lattices.size() + 1) + " has no radii, and so no surface.");
        }
        triangles += lattices.emplace_back(latticeFor(std::move(cones), radius)).triangles;
    }
    if (triangles > 2e8) {
        throw InputError("The surface would have about " + numberText(triangles / 1e6, 3) +
                         " million triangles, and can have 200. Trace a part, by a seed, a mask or a crop.");
    }
    std::vector<io::Mesh> meshes;
    double done = 0;
    for (const auto& lattice : lattices) {
        meshes.push_back(surfaceOn(lattice, [&](double share) {
            progress("Making the surface", (done + share * lattice.triangles) / triangles);
        }));
        meshes.back().name = "piece " + std::to_string(meshes.size());
        done += lattice.triangles;
    }
    return meshes;
}

} // namespace voxloom
