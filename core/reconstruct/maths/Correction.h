#pragma once

#include "core/reconstruct/maths/Views.h"

// From a detector's frames to sinograms. A sinogram's shape is (columns, projections, rows).

namespace voxloom::reconstruct {

/// A slab where a processor can read it.
struct Frames {
    const float* values;
    const float* flat;
    const float* dark;
    /// Columns, rows and projections.
    glm::ivec3 shape;
    bool needsLogarithm;

    /// NaN for a pixel that is dead, not finite, or has no light.
    [[nodiscard]] VOXLOOM_HOST_DEVICE float measured(glm::ivec3 pixel) const {
        constexpr float none = std::numeric_limits<float>::quiet_NaN();
        if (!isVoxelOf(pixel, shape)) {
            return none;
        }
        const float value = values[offsetOf(pixel, shape)];
        const std::size_t place = offsetOf({pixel.x, pixel.y, 0}, shape);
        const float beam = flat[place] - dark[place];
        const float result =
            !needsLogarithm ? value
                            : (beam > 1e-3F * std::fabs(flat[place]) ? -std::log((value - dark[place]) / beam) : none);
        return isFinite(result) ? result : none;
    }

    /// Between the nearest sound pixels on either side, within `reach` steps; NaN if there are none.
    [[nodiscard]] VOXLOOM_HOST_DEVICE float bridged(glm::ivec3 pixel, glm::ivec3 step, int reach) const {
        float sum = 0;
        float weights = 0;
        for (int sense = -1; sense <= 1; sense += 2) {
            for (int distance = 1; distance <= reach; ++distance) {
                if (const float value = measured(pixel + sense * distance * step); isFinite(value)) {
                    sum += value / static_cast<float>(distance);
                    weights += 1 / static_cast<float>(distance);
                    break;
                }
            }
        }
        return sum / weights;
    }

    /// A bad pixel is mended from its row, or else from the projections around it; never from another slice.
    [[nodiscard]] VOXLOOM_HOST_DEVICE float attenuation(glm::ivec3 pixel) const {
        float value = measured(pixel);
        value = isFinite(value) ? value : bridged(pixel, {1, 0, 0}, 16);
        value = isFinite(value) ? value : bridged(pixel, {0, 0, 1}, 4);
        value = isFinite(value) ? value : bridged(pixel, {1, 0, 1}, 4);
        value = isFinite(value) ? value : bridged(pixel, {1, 0, 0}, shape.x);
        return isFinite(value) ? value : 0;
    }
};

VOXLOOM_HOST_DEVICE glm::ivec3 transposed(glm::ivec3 pixel) {
    return {pixel.x, pixel.z, pixel.y};
}

template <class Runner>
void correct(const Frames& frames, float* sinograms) {
    const glm::ivec3 shape = transposed(frames.shape);
    Runner::voxels(
        shape, VOXLOOM_KERNEL(glm::ivec3 pixel) {
            sinograms[offsetOf(pixel, shape)] = frames.attenuation(transposed(pixel));
        });
}

/// What is done to the corrected projections, so that the axis runs along their columns.
struct Rectifying {
    const float* sinograms;
    glm::ivec3 shape;
    /// The cosine and the sine of the axis's tilt, and the pixel that they turn about.
    glm::vec2 turn;
    glm::vec2 pivot;
    /// What each projection adds to a row's number; or null.
    const float* rises;
    float hardening;

    /// Catmull and Rom's, of a pixel so far from the place.
    [[nodiscard]] static VOXLOOM_HOST_DEVICE float cubic(float away) {
        away = std::fabs(away);
        return away < 1 ? 1 + away * away * (1.5F * away - 2.5F) : -0.5F * (away - 1) * (away - 2) * (away - 2);
    }

    [[nodiscard]] VOXLOOM_HOST_DEVICE float at(glm::ivec3 pixel) const {
        float value = sinograms[offsetOf(pixel, shape)];
        if (turn.y != 0 || rises != nullptr) {
            const glm::vec2 own = glm::vec2(pixel.x, pixel.z) + glm::vec2(0, rises != nullptr ? rises[pixel.y] : 0);
            const glm::vec2 place = pivot + turned(own - pivot, turn);
            value = 0;
            for (int tap = 0; tap < 16; ++tap) {
                const glm::ivec2 near = glm::ivec2(glm::floor(place)) + glm::ivec2(tap % 4 - 1, tap / 4 - 1);
                const glm::vec2 away = glm::vec2(near) - place;
                value += cubic(away.x) * cubic(away.y) *
                         sinograms[offsetOf(glm::clamp(glm::ivec3(near.x, pixel.y, near.y), glm::ivec3(0), shape - 1),
                                            shape)];
            }
        }
        return value * (1 + hardening * glm::max(value, 0.0F));
    }
};

template <class Runner>
void rectify(const Rectifying& job, float* result) {
    Runner::voxels(job.shape, VOXLOOM_KERNEL(glm::ivec3 pixel) { result[offsetOf(pixel, job.shape)] = job.at(pixel); });
}

} // namespace voxloom::reconstruct
