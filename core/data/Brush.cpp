#include "core/data/Brush.h"

#include <glm/matrix.hpp>

namespace voxloom {

int voxelAxisAlong(const Grid& grid, int worldAxis) {
    const glm::ivec3 worldAxes = orientationOf(grid.voxelToWorld).worldAxis;
    int axis = 0;
    for (; axis < 3 && worldAxes[axis] != worldAxis; ++axis) {
    }
    return axis;
}

void forVoxelsUnder(const Dab& dab, const Grid& grid, const std::function<void(glm::ivec3)>& visit) {
    const glm::ivec3 middle = grid.voxelNear(dab.centre);
    const glm::dmat3 rows = glm::transpose(glm::dmat3(grid.worldToVoxel()));
    glm::dvec3 reach =
        std::abs(dab.radius) * glm::dvec3(glm::length(rows[0]), glm::length(rows[1]), glm::length(rows[2])) + 1.0;
    glm::dvec3 centre = grid.worldToVoxel() * glm::dvec4(dab.centre, 1);
    if (const int axis = voxelAxisAlong(grid, dab.axis); axis < 3) {
        reach[axis] = 0;
        centre[axis] = middle[axis];
    }
    const glm::ivec3 low = glm::clamp(glm::dvec3(middle) - reach, glm::dvec3(0), glm::dvec3(grid.shape));
    const glm::ivec3 high = glm::clamp(glm::dvec3(middle) + reach, glm::dvec3(-1), glm::dvec3(grid.shape - 1));
    const glm::dmat3 toWorld(grid.voxelToWorld);
    forVoxelsIn({low, high - low + 1}, [&](glm::ivec3 voxel) {
        if (voxel == middle || glm::length(toWorld * (glm::dvec3(voxel) - centre)) <= dab.radius * (1 + 1e-9)) {
            visit(voxel);
        }
    });
}

} // namespace voxloom
