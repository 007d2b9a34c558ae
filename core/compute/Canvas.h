#pragma once

#include "core/compute/Device.h"

namespace voxloom {

/// A box of voxels.
struct Block {
    glm::ivec3 corner{0};
    glm::ivec3 shape{0};

    [[nodiscard]] std::size_t voxelCount() const { return Grid{shape}.voxelCount(); }
    bool operator==(const Block&) const = default;
};

/// Where kernels write floats: an array, or in a kernel a surface. It holds a volume's voxels from `corner` on.
struct CanvasView {
    float* voxels = nullptr;
    unsigned long long surface = 0;
    glm::ivec3 shape{0};
    glm::ivec3 corner{0};
    /// Of a surface that holds whole numbers.
    TexelScale scale;

    VOXLOOM_HOST_DEVICE void set(glm::ivec3 voxel, float value) const {
        voxel -= corner;
#ifdef __CUDA_ARCH__
        if (voxels == nullptr) {
            if (scale.steps == 0) {
                surf3Dwrite(value, surface, 4 * voxel.x, voxel.y, voxel.z);
            } else if (const auto stored = __float2uint_rn((value - scale.intercept) / scale.slope);
                       scale.steps > 255) {
                surf3Dwrite(static_cast<unsigned short>(stored), surface, 2 * voxel.x, voxel.y, voxel.z);
            } else {
                surf3Dwrite(static_cast<unsigned char>(stored), surface, voxel.x, voxel.y, voxel.z);
            }
            return;
        }
#endif
        voxels[offsetOf(voxel, shape)] = value;
    }
};

/// An image of floats that one engine writes, and others read.
class Canvas : public Image {
public:
    /// Valid while acquired.
    [[nodiscard]] virtual CanvasView target() const = 0;
};

} // namespace voxloom
