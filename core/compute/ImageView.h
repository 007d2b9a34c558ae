#pragma once

#include "core/compute/Team.h"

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

/// From a texture's samples to values. A texture of whole numbers gives shares of its largest.
struct TexelScale {
    /// The largest whole number; 0 for floats.
    float steps = 0;
    float slope = 1;
    float intercept = 0;

    [[nodiscard]] VOXLOOM_HOST_DEVICE float valueOfStored(float stored) const { return stored * slope + intercept; }
    [[nodiscard]] VOXLOOM_HOST_DEVICE float exact(float sample) const {
        return steps > 0 ? valueOfStored(std::rint(sample * steps)) : sample;
    }
    [[nodiscard]] VOXLOOM_HOST_DEVICE float blended(float sample) const {
        return steps > 0 ? valueOfStored(sample * steps) : sample;
    }
};

/// A scalar volume as an engine reads it: an array of floats, or in a kernel a texture.
struct ImageView {
    const float* voxels = nullptr;
    unsigned long long texture = 0;
    /// The same texture, with the hardware's interpolation.
    unsigned long long linearTexture = 0;
    TexelScale scale;
    glm::ivec3 shape{0};
    glm::mat4x3 worldToVoxel{1};

    [[nodiscard]] VOXLOOM_HOST_DEVICE bool exists() const { return shape.x > 0; }

    /// Of a voxel of the volume, exactly, and NaN where it is.
    [[nodiscard]] VOXLOOM_HOST_DEVICE float value(glm::ivec3 voxel) const {
#ifdef __CUDA_ARCH__
        if (voxels == nullptr) {
            return scale.exact(tex3D<float>(texture, voxel.x + 0.5F, voxel.y + 0.5F, voxel.z + 0.5F));
        }
#endif
        return voxels[offsetOf(voxel, shape)];
    }

    /// A sample that is yet to be scaled, or zero where it is not finite. Beyond the edge, that of the edge.
    [[nodiscard]] VOXLOOM_HOST_DEVICE float fetch(glm::vec3 voxel) const {
#ifdef __CUDA_ARCH__
        const float sample = tex3D<float>(texture, voxel.x + 0.5F, voxel.y + 0.5F, voxel.z + 0.5F);
#else
        const float sample = voxels[offsetOf(glm::clamp(glm::ivec3(voxel + 0.5F), glm::ivec3(0), shape - 1), shape)];
#endif
        return isFinite(sample) ? sample : 0;
    }

    /// Zero outside the volume.
    [[nodiscard]] VOXLOOM_HOST_DEVICE float nearest(glm::vec3 world) const {
        const glm::vec3 voxel = worldToVoxel * glm::vec4(world, 1);
        return withinVoxels(voxel, shape) ? scale.exact(fetch(voxel)) : 0;
    }

    /// Zero outside the volume. Blended by hand, as the hardware's weights have only 8 bits.
    template <class Team = SoloTeam>
    [[nodiscard]] VOXLOOM_HOST_DEVICE float linear(glm::vec3 world, const Team& team = {}) const {
        const glm::vec3 voxel = worldToVoxel * glm::vec4(world, 1);
        const glm::vec3 low = glm::floor(voxel);
        if (!withinVoxels(voxel, shape)) {
            return 0;
        }
        float sum = 0;
        for (int corner = team.rank(); corner < 8; corner += Team::size) {
            sum += cornerWeight(voxel - low, corner) * fetch(low + glm::vec3(cornerOffset(corner)));
        }
        return scale.blended(team.sum(sum));
    }
};

/// A whole number for each voxel: an array, or in a kernel a surface.
struct LabelView {
    std::uint32_t* voxels = nullptr;
    unsigned long long surface = 0;
    glm::ivec3 shape{0};

    [[nodiscard]] VOXLOOM_HOST_DEVICE std::uint32_t at(glm::ivec3 voxel) const {
#ifdef __CUDA_ARCH__
        if (voxels == nullptr) {
            return surf3Dread<unsigned>(surface, 4 * voxel.x, voxel.y, voxel.z);
        }
#endif
        return voxels[offsetOf(voxel, shape)];
    }
    VOXLOOM_HOST_DEVICE void set(glm::ivec3 voxel, std::uint32_t label) const {
#ifdef __CUDA_ARCH__
        if (voxels == nullptr) {
            surf3Dwrite(label, surface, 4 * voxel.x, voxel.y, voxel.z);
            return;
        }
#endif
        voxels[offsetOf(voxel, shape)] = label;
    }
};

} // namespace voxloom
