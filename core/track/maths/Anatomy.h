#pragma once

#include "core/compute/ImageView.h"
#include "core/image/FiveTissues.h"

// Anatomically constrained tractography (Smith et al., NeuroImage 2012).

namespace voxloom::track {

struct TissueShares {
    std::array<float, tissueCount> shares{};

    [[nodiscard]] VOXLOOM_HOST_DEVICE float of(Tissue tissue) const { return shares[static_cast<int>(tissue)]; }
    [[nodiscard]] VOXLOOM_HOST_DEVICE float grey() const { return of(Tissue::Cortex) + of(Tissue::DeepGrey); }
    /// Zero on the interface.
    [[nodiscard]] VOXLOOM_HOST_DEVICE float whiteOverGrey() const { return of(Tissue::White) - grey(); }

    [[nodiscard]] VOXLOOM_HOST_DEVICE Tissue commonest() const {
        const float white = of(Tissue::White);
        const float fluid = of(Tissue::Fluid);
        const float lesion = of(Tissue::Lesion);
        if (grey() + white + fluid + lesion < 0.5F) {
            return Tissue::Outside;
        }
        if (fluid >= glm::max(grey(), glm::max(white, lesion))) {
            return Tissue::Fluid;
        }
        if (grey() >= glm::max(white, lesion)) {
            return of(Tissue::Cortex) >= of(Tissue::DeepGrey) ? Tissue::Cortex : Tissue::DeepGrey;
        }
        return white >= lesion ? Tissue::White : Tissue::Lesion;
    }
};

/// A five-tissue image, with a word for each voxel that has a byte for each tissue.
struct TissueView {
    /// How near to equal white and grey matter are on their interface.
    static constexpr float interfaceTolerance = 0.01F;

    const std::uint64_t* words = nullptr;
    glm::ivec3 shape{0};
    glm::mat4x3 worldToVoxel{1};
    float voxelSize = 1;

    [[nodiscard]] VOXLOOM_HOST_DEVICE bool exists() const { return words != nullptr; }

    [[nodiscard]] VOXLOOM_HOST_DEVICE TissueShares at(glm::vec3 world) const {
        const glm::vec3 voxel = worldToVoxel * glm::vec4(world, 1);
        TissueShares result;
        if (!withinVoxels(voxel, shape)) {
            return result;
        }
        const glm::vec3 low = glm::floor(voxel);
        VOXLOOM_UNROLL
        for (int corner = 0; corner < 8; ++corner) {
            const glm::ivec3 near = glm::ivec3(low) + cornerOffset(corner);
            const std::uint64_t word = words[offsetOf(glm::clamp(near, glm::ivec3(0), shape - 1), shape)];
            const float weight = cornerWeight(voxel - low, corner) * (1 / 255.0F);
            VOXLOOM_UNROLL
            for (int tissue = 0; tissue < tissueCount; ++tissue) {
                result.shares[tissue] += weight * static_cast<float>(static_cast<std::uint8_t>(word >> 8 * tissue));
            }
        }
        return result;
    }

    /// How quickly white matter gains on grey along a direction.
    [[nodiscard]] VOXLOOM_HOST_DEVICE float slopeAlong(glm::vec3 world, glm::vec3 direction) const {
        const float reach = 0.05F * voxelSize;
        return (at(world + direction * reach).whiteOverGrey() - at(world - direction * reach).whiteOverGrey()) /
               (2 * reach);
    }

    /// From a point near it, by Newton's method.
    [[nodiscard]] VOXLOOM_HOST_DEVICE glm::vec3 ontoInterface(glm::vec3 world) const {
        for (int round = 0; round < 6; ++round) {
            const float lead = at(world).whiteOverGrey();
            if (std::abs(lead) < interfaceTolerance / 2) {
                break;
            }
            glm::vec3 slope(0);
            for (int axis = 0; axis < 3; ++axis) {
                slope[axis] = slopeAlong(world, glm::mat3(1)[axis]);
            }
            const float steepness = glm::max(glm::length(slope), 1e-9F);
            world -= slope / steepness * glm::clamp(lead / steepness, -voxelSize / 2, voxelSize / 2);
        }
        return world;
    }

    [[nodiscard]] VOXLOOM_HOST_DEVICE bool admitsSeed(glm::vec3 world) const {
        const TissueShares here = at(world);
        const Tissue tissue = here.commonest();
        return tissue == Tissue::Cortex ? here.of(Tissue::White) > 0 && here.whiteOverGrey() > -interfaceTolerance
                                        : tissue != Tissue::Fluid && tissue != Tissue::Outside;
    }
};

} // namespace voxloom::track
