#pragma once

#include "core/compute/Canvas.h"

namespace voxloom::reconstruct {

/// Where a slice's voxels fall in one projection's padded row.
struct View {
    /// The step for a voxel along x and y: (cos, -sin) of the angle.
    glm::vec2 way;
    /// The place of the slice's middle voxel, which is half its size rounded down.
    float middle;

    bool operator==(const View&) const = default;
};

/// A step on the detector, from along and across a tilted axis to its columns and rows. `turn` is the tilt's cosine and
/// sine.
VOXLOOM_HOST_DEVICE glm::vec2 turned(glm::vec2 step, glm::vec2 turn) {
    return {turn.x * step.x + turn.y * step.y, turn.x * step.y - turn.y * step.x};
}

/// Lengths are in voxels, which are the detector's pixels as seen at the axis.
struct Beam {
    /// One over the distance from the source to the axis; zero for a parallel beam.
    float nearness = 0;
    /// The detector row whose rays cross the axis at a right angle.
    float middleRow = 0;
    /// Of a slice's middle voxel, from the axis.
    glm::vec2 offset{0};
    /// A pixel's height over its width.
    float aspect = 1;

    /// One over the cosine between the central ray and that of a pixel so far from it.
    [[nodiscard]] VOXLOOM_HOST_DEVICE float slantAt(glm::vec2 pixel) const {
        pixel *= nearness * glm::vec2(1, aspect);
        return std::sqrt(1 + glm::dot(pixel, pixel));
    }
    bool operator==(const Beam&) const = default;
};

/// What a padded row has before the detector's first column.
VOXLOOM_HOST_DEVICE int marginOf(int length, int width) {
    return (length - width) / 2;
}

/// Filtered rows, and where their sums go.
struct Backprojection {
    /// A row of `length` for each view, for each of the block's slices.
    const float* rows;
    const View* views;
    int viewCount;
    int length;
    glm::ivec2 middle;
    Block block;
    CanvasView target;

    [[nodiscard]] VOXLOOM_HOST_DEVICE const float* rowOf(int slice, int view) const {
        return rows + offsetOf({0, view, slice}, {length, viewCount, 0});
    }

    /// Linear between a row's values, and zero beyond them.
    [[nodiscard]] VOXLOOM_HOST_DEVICE float valueAt(const float* row, float place) const {
        const float low = std::floor(place);
        const auto at = [&](float index) {
            return index >= 0 && index < static_cast<float>(length) ? row[static_cast<int>(index)] : 0;
        };
        return at(low) + (place - low) * (at(low + 1) - at(low));
    }

    /// The definition, for a voxel counted from the block's corner. Each processor has a faster way for whole slices.
    VOXLOOM_HOST_DEVICE void sum(glm::ivec3 voxel) const {
        const glm::vec2 place = glm::ivec2(block.corner + voxel) - middle;
        float total = 0;
        for (int view = 0; view < viewCount; ++view) {
            total += valueAt(rowOf(voxel.z, view), views[view].middle + glm::dot(views[view].way, place));
        }
        target.set(block.corner + voxel, total);
    }
};

} // namespace voxloom::reconstruct
