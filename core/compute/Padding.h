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

    /// The fringe is where the values fall from near the background all the way to the padding, along an axis.
    [[nodiscard]] VOXLOOM_HOST_DEVICE bool covers(const ImageView& image, glm::ivec3 voxel) const {
        const float own = image.value(voxel);
        bool isCovered = has(own);
        for (int face = 0; face < 6 && !isCovered && own < fringe; ++face) {
            isCovered = fallsToIt(image, voxel, faceStep(face)) && nearsBackground(image, voxel, -faceStep(face));
        }
        return isCovered;
    }

private:
    static constexpr int widestFringe = 8;

    [[nodiscard]] VOXLOOM_HOST_DEVICE bool fallsToIt(const ImageView& image, glm::ivec3 voxel, glm::ivec3 step) const {
        for (int count = 0; count < widestFringe && isVoxelOf(voxel + step, image.shape) &&
                            image.value(voxel + step) < image.value(voxel);
             ++count) {
            voxel += step;
            if (has(image.value(voxel))) {
                return true;
            }
        }
        return false;
    }

    [[nodiscard]] VOXLOOM_HOST_DEVICE bool nearsBackground(const ImageView& image, glm::ivec3 voxel,
                                                           glm::ivec3 step) const {
        for (int count = 0; count < widestFringe && isVoxelOf(voxel, image.shape); ++count, voxel += step) {
            if (image.value(voxel) > glm::mix(value, fringe, 0.75F)) {
                return true;
            }
        }
        return false;
    }
};

} // namespace voxloom
