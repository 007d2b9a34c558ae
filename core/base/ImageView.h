#pragma once

#include "core/base/Team.h"

namespace voxloom {

/// Whether a voxel coordinate lies within the box that the voxels fill. False for NaN.
VOXLOOM_HOST_DEVICE bool withinVoxels(glm::vec3 voxel, glm::ivec3 shape) {
    const glm::vec3 end = glm::vec3(shape) - 0.5F;
    return voxel.x >= -0.5F && voxel.y >= -0.5F && voxel.z >= -0.5F && voxel.x < end.x && voxel.y < end.y &&
           voxel.z < end.z;
}

/// The trilinear weight of one of a cell's eight corners, numbered with x in the lowest bit.
VOXLOOM_HOST_DEVICE float cornerWeight(glm::vec3 fraction, int corner) {
    return ((corner & 1) != 0 ? fraction.x : 1 - fraction.x) * ((corner & 2) != 0 ? fraction.y : 1 - fraction.y) *
           ((corner & 4) != 0 ? fraction.z : 1 - fraction.z);
}

/// A scalar volume as an engine reads it: an array on the host, a texture in a kernel.
struct ImageView {
    const float* voxels = nullptr;
    unsigned long long texture = 0;
    glm::ivec3 shape{0};
    glm::mat4x3 worldToVoxel{1};

    [[nodiscard]] VOXLOOM_HOST_DEVICE bool exists() const { return shape.x > 0; }

    /// Coordinates beyond the edge take the edge's value.
    [[nodiscard]] VOXLOOM_HOST_DEVICE float fetch(glm::vec3 voxel) const {
#ifdef __CUDA_ARCH__
        return tex3D<float>(texture, voxel.x + 0.5F, voxel.y + 0.5F, voxel.z + 0.5F);
#else
        const glm::ivec3 at = glm::clamp(glm::ivec3(voxel + 0.5F), glm::ivec3(0), shape - 1);
        return voxels[(static_cast<std::size_t>(at.z) * shape.y + at.y) * shape.x + at.x];
#endif
    }

    /// Zero outside the volume.
    [[nodiscard]] VOXLOOM_HOST_DEVICE float nearest(glm::vec3 world) const {
        const glm::vec3 voxel = worldToVoxel * glm::vec4(world, 1);
        return withinVoxels(voxel, shape) ? fetch(voxel) : 0;
    }

    /// Zero outside the volume. Blended by hand, as the hardware's weights have only 8 bits.
    template <class Team = SoloTeam>
    [[nodiscard]] VOXLOOM_HOST_DEVICE float linear(glm::vec3 world, const Team& team = {}) const {
        const glm::vec3 voxel = worldToVoxel * glm::vec4(world, 1);
        const glm::vec3 low = glm::floor(voxel);
        float sum = 0;
        if (withinVoxels(voxel, shape)) {
            for (int corner = team.rank(); corner < 8; corner += Team::size) {
                sum += cornerWeight(voxel - low, corner) *
                       fetch(low + glm::vec3(corner & 1, corner >> 1 & 1, corner >> 2));
            }
        }
        return team.sum(sum);
    }
};

} // namespace voxloom
