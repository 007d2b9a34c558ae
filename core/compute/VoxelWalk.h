#pragma once

#include "core/base/HostDevice.h"

#include <cmath>

namespace voxloom {

/// The shares of a segment, from `from` on by `delta`, at which it enters and leaves a box. It misses the box unless
/// the first is no greater than the second.
template <class Real>
VOXLOOM_HOST_DEVICE glm::vec<2, Real> stretchInBox(glm::vec<3, Real> from, glm::vec<3, Real> delta,
                                                   glm::vec<3, Real> low, glm::vec<3, Real> high) {
    glm::vec<2, Real> stretch(0, 1);
    VOXLOOM_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
        if (delta[axis] != 0) {
            const Real first = (low[axis] - from[axis]) / delta[axis];
            const Real second = (high[axis] - from[axis]) / delta[axis];
            stretch = {glm::max(stretch.x, glm::min(first, second)), glm::min(stretch.y, glm::max(first, second))};
        } else if (from[axis] < low[axis] || from[axis] > high[axis]) {
            stretch.y = -1;
        }
    }
    return stretch;
}

/// Calls `visit(voxel)` for each voxel that a segment in voxel coordinates passes through, until that returns true, and
/// returns whether it did (Amanatides and Woo, 1987).
template <class Real, class Visit>
VOXLOOM_HOST_DEVICE bool anyVoxelAlong(glm::vec<3, Real> from, glm::vec<3, Real> to, glm::ivec3 shape,
                                       const Visit& visit) {
    using Vector = glm::vec<3, Real>;
    constexpr Real half = 0.5;
    const Vector delta = to - from;
    if (!isFinite(static_cast<float>(delta.x + delta.y + delta.z))) {
        return false;
    }
    const auto stretch = stretchInBox(from, delta, Vector(-1), Vector(shape));
    glm::ivec3 voxel = glm::floor(glm::clamp(from + stretch.x * delta, Vector(-1), Vector(shape)) + half);
    // The count of steps bounds the walk where rounding would not.
    Real time = stretch.x;
    for (int steps = shape.x + shape.y + shape.z + 6; time <= stretch.y && steps > 0; --steps) {
        if (isVoxelOf(voxel, shape) && visit(voxel)) {
            return true;
        }
        time = 2;
        glm::ivec3 step(0);
        VOXLOOM_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            if (const Real crossing =
                    (static_cast<Real>(voxel[axis]) + std::copysign(half, delta[axis]) - from[axis]) / delta[axis];
                delta[axis] != 0 && crossing < time) {
                time = crossing;
                step = glm::ivec3(0);
                step[axis] = delta[axis] > 0 ? 1 : -1;
            }
        }
        voxel += step;
    }
    return false;
}

} // namespace voxloom
