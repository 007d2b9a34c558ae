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
