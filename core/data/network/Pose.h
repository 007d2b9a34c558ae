#pragma once

#include "core/base/HostDevice.h"

namespace voxloom {

/// Lengths are in the tracer's space: the volume's own axes, in units of a voxel's shortest side.
struct Pose {
    glm::vec3 position{0};
    glm::vec3 direction{1, 0, 0};
    float radius = 1;
    /// How far the tube is smeared along z, as a microscope does it.
    float smear = 0;
};

inline constexpr int patchWidth = 16;
inline constexpr int patchLength = 8;

/// The two patches of a pose, one after the other, each with its rows across the tube.
struct Patches {
    static constexpr int size = 2 * patchWidth * patchLength;
    std::array<float, size> values;
    /// The template: 1 in the core, and 0 in the flanks.
    std::array<float, size> weights;
};

} // namespace voxloom
