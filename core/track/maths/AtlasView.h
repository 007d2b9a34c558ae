#pragma once

#include "core/data/Connectome.h"

#include <glm/mat3x3.hpp>

namespace voxloom::track {

/// An Atlas as kernels read it.
struct AtlasView {
    static constexpr std::size_t noEdge = ~std::size_t{0};

    const std::uint32_t* voxels = nullptr;
    glm::ivec3 shape{0};
    glm::mat4x3 worldToVoxel{1};
    glm::mat3 voxelToWorld{1};
    /// How far from an end its region may be, and the same in voxels along each axis.
    float radius = 0;
    glm::vec3 reach{0};

    [[nodiscard]] VOXLOOM_HOST_DEVICE bool exists() const { return voxels != nullptr; }

    /// That of the point's voxel, or else of the nearest labelled voxel within the radius; or zero (Smith et al.,
    /// NeuroImage 2015).
    [[nodiscard]] VOXLOOM_HOST_DEVICE std::uint32_t regionAt(glm::vec3 world) const {
        const glm::vec3 place = glm::clamp(worldToVoxel * glm::vec4(world, 1), -1e9F, 1e9F);
        const glm::ivec3 own = glm::floor(place + 0.5F);
        std::uint32_t region = isVoxelOf(own, shape) ? voxels[offsetOf(own, shape)] : 0;
        if (region != 0) {
            return region;
        }
        const glm::ivec3 low = glm::max(glm::ceil(place - reach), 0.0F);
        const glm::ivec3 high = glm::min(glm::floor(place + reach), glm::vec3(shape - 1));
        float nearest = radius * radius;
        for (int z = low.z; z <= high.z; ++z) {
            for (int y = low.y; y <= high.y; ++y) {
                for (int x = low.x; x <= high.x; ++x) {
                    if (const std::uint32_t found = voxels[offsetOf({x, y, z}, shape)]; found != 0) {
                        const glm::vec3 away = voxelToWorld * (glm::vec3(x, y, z) - place);
                        region = glm::dot(away, away) < nearest ? found : region;
                        nearest = glm::min(nearest, glm::dot(away, away));
                    }
                }
            }
        }
        return region;
    }

    [[nodiscard]] VOXLOOM_HOST_DEVICE std::size_t edgeOf(glm::vec3 first, glm::vec3 last) const {
        const std::uint32_t one = regionAt(first);
        const std::uint32_t other = one != 0 ? regionAt(last) : 0;
        return other != 0 ? edgeNumberOf(one - 1, other - 1) : noEdge;
    }
};

} // namespace voxloom::track
