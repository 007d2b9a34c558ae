#pragma once

#include "core/base/HostDevice.h"

namespace voxloom {

/// Counter-based random numbers: Philox4x32-7 (Salmon et al., SC 2011). A draw depends on its arguments alone, so
/// results do not change with threads or batches.
class Rng {
public:
    Rng() = default;
    VOXLOOM_HOST_DEVICE Rng(std::uint32_t rngSeed, std::uint64_t item, std::uint32_t stream = 0)
        : rngSeed_(rngSeed), stream_(stream), item_(item) {}

    [[nodiscard]] VOXLOOM_HOST_DEVICE glm::uvec4 bits(std::uint32_t step, std::uint32_t trial) const {
        glm::uvec4 state(trial, step, static_cast<std::uint32_t>(item_), static_cast<std::uint32_t>(item_ >> 32));
        VOXLOOM_UNROLL
        for (std::uint32_t round = 0; round < 7; ++round) {
            const std::uint64_t low = std::uint64_t{0xD2511F53} * state.x;
            const std::uint64_t high = std::uint64_t{0xCD9E8D57} * state.z;
            state = {static_cast<std::uint32_t>(high >> 32) ^ state.y ^ (rngSeed_ + round * 0x9E3779B9U),
                     static_cast<std::uint32_t>(high),
                     static_cast<std::uint32_t>(low >> 32) ^ state.w ^ (stream_ + round * 0xBB67AE85U),
                     static_cast<std::uint32_t>(low)};
        }
        return state;
    }

    /// Four numbers in [0, 1).
    [[nodiscard]] VOXLOOM_HOST_DEVICE glm::vec4 uniform(std::uint32_t step, std::uint32_t trial) const {
        return glm::vec4(bits(step, trial) >> 8U) * 0x1p-24F;
    }

private:
    std::uint32_t rngSeed_ = 0;
    std::uint32_t stream_ = 0;
    std::uint64_t item_ = 0;
};

/// Numbers in [0, 1) with 21 bits each.
VOXLOOM_HOST_DEVICE glm::vec3 threeUniforms(std::uint32_t first, std::uint32_t second) {
    return glm::vec3(glm::uvec3(first >> 11U, second >> 11U, (first & 0x7FFU) << 10U | (second & 0x3FFU))) * 0x1p-21F;
}

/// A uniform direction at right angles to an axis.
VOXLOOM_HOST_DEVICE glm::vec3 directionAcross(glm::vec3 axis, float uniform) {
    const Perpendiculars across = perpendicularsTo(axis);
    const glm::vec2 turn = unitCircle((2 * uniform - 1) * pi);
    return across.first * turn.x + across.second * turn.y;
}

/// A uniform direction within a cone, from two uniform numbers.
VOXLOOM_HOST_DEVICE glm::vec3 directionInCone(glm::vec3 axis, const Perpendiculars& across, float cosHalfAngle,
                                              glm::vec2 uniform) {
    const float drop = uniform.x * (1 - cosHalfAngle);
    const glm::vec2 side = unitCircle((2 * uniform.y - 1) * pi) * std::sqrt(drop * (2 - drop));
    return axis * (1 - drop) + across.first * side.x + across.second * side.y;
}

} // namespace voxloom
