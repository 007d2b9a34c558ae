#pragma once

#include "core/compute/Canvas.h"

namespace voxloom::reconstruct {

/// From an array whose elements lie so far apart along the block's axes.
template <class Runner>
void paint(const float* values, glm::vec<3, std::size_t> strides, const Block& block, const CanvasView& target) {
    Runner::voxels(
        block.shape, VOXLOOM_KERNEL(glm::ivec3 inBlock) {
            const glm::ivec3 voxel = block.corner + inBlock;
            target.set(voxel, values[voxel.x * strides.x + voxel.y * strides.y + voxel.z * strides.z]);
        });
}

/// Sets to zero what is further from a slice's middle than the radius.
template <class Runner>
void maskOutside(glm::ivec2 middle, float radius, const Block& block, const CanvasView& target) {
    Runner::voxels(
        block.shape, VOXLOOM_KERNEL(glm::ivec3 inBlock) {
            if (glm::length(glm::vec2(glm::ivec2(block.corner + inBlock) - middle)) > radius) {
                target.set(block.corner + inBlock, 0);
            }
        });
}

} // namespace voxloom::reconstruct
