#pragma once

#include "core/compute/Canvas.h"

namespace voxloom {

/// A volume in blocks of one shape, but for the last along each axis. They are numbered as voxels are.
struct BlockLayout {
    glm::ivec3 shape{1};
    glm::ivec3 block{1};

    [[nodiscard]] Block whole() const { return {.shape = shape}; }
    [[nodiscard]] Grid counts() const { return {(shape - 1) / block + 1}; }
    [[nodiscard]] std::size_t count() const { return counts().voxelCount(); }
    [[nodiscard]] Block at(std::size_t number) const {
        return Block{counts().voxelAt(number) * block, block}.within(whole());
    }
    [[nodiscard]] std::size_t numberAt(glm::ivec3 voxel) const {
        return offsetOf(voxel / block, (shape - 1) / block + 1);
    }
    /// Those that share a voxel with a box, rising.
    [[nodiscard]] std::vector<std::size_t> numbersIn(Block box) const {
        box = box.within(whole());
        const glm::ivec3 first = box.corner / block;
        const Grid touched{box.voxelCount() > 0 ? (box.end() - 1) / block - first + 1 : glm::ivec3(0)};
        std::vector<std::size_t> numbers(touched.voxelCount());
        for (std::size_t place = 0; place < numbers.size(); ++place) {
            numbers[place] = numberAt((first + touched.voxelAt(place)) * block);
        }
        return numbers;
    }
};

} // namespace voxloom
