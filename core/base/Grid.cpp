#include "core/base/Grid.h"

#include <glm/matrix.hpp>

#include <algorithm>

namespace voxloom {
namespace {

glm::dvec3 corner(const Grid& grid, int number) {
    return glm::dvec3(cornerOffset(number) * grid.shape) - 0.5;
}

} // namespace

glm::dvec3 Grid::voxelsPerUnit() const {
    const glm::dmat3 rows = glm::transpose(glm::dmat3(worldToVoxel()));
    return {glm::length(rows[0]), glm::length(rows[1]), glm::length(rows[2])};
}

glm::dmat4 Grid::worldToVoxel() const {
    return glm::inverse(voxelToWorld);
}

glm::dvec3 Grid::spacing() const {
    return {glm::length(voxelToWorld[0]), glm::length(voxelToWorld[1]), glm::length(voxelToWorld[2])};
}

double Grid::smallestSpacing() const {
    const auto sizes = spacing();
    return std::min({sizes.x, sizes.y, sizes.z});
}

glm::dmat3 Grid::axes() const {
    const glm::dmat3 linear(voxelToWorld);
    return {glm::normalize(linear[0]), glm::normalize(linear[1]), glm::normalize(linear[2])};
}

Box Grid::bounds() const {
    Box box{toWorld(corner(*this, 0)), toWorld(corner(*this, 0))};
    for (int number = 1; number < 8; ++number) {
        const auto point = toWorld(corner(*this, number));
        box = {glm::min(box.low, point), glm::max(box.high, point)};
    }
    return box;
}

bool Grid::isValid() const {
    return std::abs(glm::determinant(axes())) > 1e-6 && std::isfinite(glm::length(voxelToWorld[3]));
}

bool Grid::matches(const Grid& other) const {
    for (int number = 0; number < 8; ++number) {
        const auto voxel = corner(*this, number);
        if (glm::distance(toWorld(voxel), other.toWorld(voxel)) > 0.01 * smallestSpacing()) {
            return false;
        }
    }
    return shape == other.shape;
}

Orientation orientationOf(const glm::dmat4& voxelToWorld) {
    const auto axes = Grid{.voxelToWorld = voxelToWorld}.axes();
    Orientation best;
    double bestAlignment = -1;
    std::array<int, 3> order{0, 1, 2};
    do {
        const glm::dvec3 along(axes[0][order[0]], axes[1][order[1]], axes[2][order[2]]);
        if (const double alignment = glm::dot(along, along); alignment > bestAlignment) {
            bestAlignment = alignment;
            best = {{order[0], order[1], order[2]}, {along.x < 0, along.y < 0, along.z < 0}};
        }
    } while (std::ranges::next_permutation(order).found);
    return best;
}

glm::dmat4 reorientation(const Orientation& from, glm::ivec3 shape, const Orientation& to) {
    glm::dmat4 matrix(0);
    matrix[3][3] = 1;
    for (int source = 0; source < 3; ++source) {
        for (int target = 0; target < 3; ++target) {
            if (from.worldAxis[source] == to.worldAxis[target]) {
                const bool flip = from.reversed[source] != to.reversed[target];
                matrix[source][target] = flip ? -1 : 1;
                matrix[3][target] = flip ? shape[source] - 1 : 0;
            }
        }
    }
    return matrix;
}

CanonicalGrid::CanonicalGrid(const Grid& stored) : grid(stored) {
    const auto orientation = orientationOf(stored.voxelToWorld);
    for (int axis = 0; axis < 3; ++axis) {
        grid.shape[orientation.worldAxis[axis]] = stored.shape[axis];
    }
    toStored = reorientation({}, grid.shape, orientation);
    grid.voxelToWorld = stored.voxelToWorld * toStored;
}

} // namespace voxloom
