#pragma once

#include "core/base/HostDevice.h"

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

/// Takes from each column what its mean has over the median of the means within `reach` of it. `means` has room for
/// twice the columns of all rows.
template <class Runner>
void removeStripes(const float* sinograms, glm::ivec3 shape, int reach, float* means, float* result) {
    const glm::ivec3 columns(shape.x, shape.z, 1);
    float* stripes = means + static_cast<std::size_t>(shape.x) * shape.z;
    Runner::voxels(
        columns, VOXLOOM_KERNEL(glm::ivec3 column) {
            float sum = 0;
            for (int view = 0; view < shape.y; ++view) {
                sum += sinograms[offsetOf({column.x, view, column.y}, shape)];
            }
            means[offsetOf(column, columns)] = sum / static_cast<float>(shape.y);
        });
    Runner::voxels(
        columns, VOXLOOM_KERNEL(glm::ivec3 column) {
            const auto meanAt = [&](int step) {
                return means[offsetOf({glm::clamp(column.x + step, 0, shape.x - 1), column.y, 0}, columns)];
            };
            float median = -std::numeric_limits<float>::max();
            for (int step = -reach; step <= reach; ++step) {
                int below = 0;
                for (int other = -reach; other <= reach; ++other) {
                    below += meanAt(other) < meanAt(step) ? 1 : 0;
                }
                median = below <= reach ? glm::max(median, meanAt(step)) : median;
            }
            stripes[offsetOf(column, columns)] = meanAt(0) - median;
        });
    Runner::voxels(
        shape, VOXLOOM_KERNEL(glm::ivec3 pixel) {
            result[offsetOf(pixel, shape)] =
                sinograms[offsetOf(pixel, shape)] - stripes[offsetOf({pixel.x, pixel.z, 0}, columns)];
        });
}

} // namespace voxloom::reconstruct
