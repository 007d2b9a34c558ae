#pragma once

#include "core/compute/ImageView.h"

namespace voxloom {

/// What fills an image where nothing was measured. By default there is none.
struct Padding {
    float value = std::numeric_limits<float>::quiet_NaN();
    float tolerance = 0;
    /// Interpolation or blur leaves a fringe between the padding and the background. Its values are below this.
    float fringe = -std::numeric_limits<float>::infinity();

    [[nodiscard]] VOXLOOM_HOST_DEVICE bool has(float any) const { return glm::abs(any - value) <= tolerance; }

    /// The fringe is where the values fall all the way to the padding, along an axis.
    [[nodiscard]] VOXLOOM_HOST_DEVICE bool covers(const ImageView& image, glm::ivec3 voxel) const {
        constexpr int widestFringe = 8;
        const float own = image.value(voxel);
        bool isCovered = has(own);
        for (int face = 0; face < 6 && !isCovered && own < fringe; ++face) {
            glm::ivec3 next = voxel;
            float last = own;
            for (int step = 0; step < widestFringe && !isCovered; ++step) {
                next[face / 2] += face % 2 * 2 - 1;
                if (!isVoxelOf(next, image.shape) || !(image.value(next) < last)) {
                    break;
                }
                last = image.value(next);
                isCovered = has(last);
            }
        }
        return isCovered;
    }
};

} // namespace voxloom
