#pragma once

#include "core/compute/Canvas.h"

namespace voxloom {

/// The slices across x, y and z that show a point in the world: both of two that it lies between.
[[nodiscard]] inline std::vector<Block> planesThrough(glm::dvec3 point, const Grid& grid) {
    const glm::dvec3 voxel =
        glm::clamp(glm::dvec3(grid.worldToVoxel() * glm::dvec4(point, 1)), glm::dvec3(0), glm::dvec3(grid.shape - 1));
    std::vector<Block> planes(3, {glm::ivec3(0), grid.shape});
    for (int axis = 0; axis < 3; ++axis) {
        planes[axis].corner[axis] = static_cast<int>(voxel[axis] + 0.01);
        planes[axis].shape[axis] = voxel[axis] - planes[axis].corner[axis] > 0.01 ? 2 : 1;
    }
    return planes;
}

} // namespace voxloom
