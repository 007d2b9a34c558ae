#pragma once

#include "core/compute/Atomic.h"

namespace voxloom {

/// A bit for each voxel. Every row starts a new word, so words and bits are in the voxels' order.
struct BitGrid {
    std::uint32_t* words = nullptr;
    glm::ivec3 shape{0};

    [[nodiscard]] VOXLOOM_HOST_DEVICE bool exists() const { return words != nullptr; }
    [[nodiscard]] VOXLOOM_HOST_DEVICE std::uint32_t wordsInRow() const { return (shape.x + 31U) / 32; }
    [[nodiscard]] VOXLOOM_HOST_DEVICE std::size_t wordCount() const {
        return std::size_t{wordsInRow()} * shape.y * shape.z;
    }
    [[nodiscard]] VOXLOOM_HOST_DEVICE std::uint32_t wordOf(glm::ivec3 voxel) const {
        return (static_cast<std::uint32_t>(voxel.z) * shape.y + voxel.y) * wordsInRow() + (voxel.x >> 5);
    }
    [[nodiscard]] VOXLOOM_HOST_DEVICE static std::uint32_t bitOf(glm::ivec3 voxel) { return 1U << (voxel.x & 31); }
    [[nodiscard]] VOXLOOM_HOST_DEVICE glm::ivec3 firstVoxelOf(std::uint32_t word) const {
        const std::uint32_t row = word / wordsInRow();
        return {(word - row * wordsInRow()) * 32, row % shape.y, row / shape.y};
    }

    [[nodiscard]] VOXLOOM_HOST_DEVICE bool has(glm::ivec3 voxel) const {
        return (words[wordOf(voxel)] & bitOf(voxel)) != 0;
    }
    /// Returns whether this call was the one to set it.
    [[nodiscard]] VOXLOOM_HOST_DEVICE bool claim(glm::ivec3 voxel) const {
        std::uint32_t& word = words[wordOf(voxel)];
        return (shared::load(word) & bitOf(voxel)) == 0 && (shared::setBits(word, bitOf(voxel)) & bitOf(voxel)) == 0;
    }
    /// Calls `visit(voxel)` for each bit that is set in a word.
    template <class Visit>
    VOXLOOM_HOST_DEVICE void forEachIn(std::uint32_t word, const Visit& visit) const {
        std::uint32_t bits = words[word];
        const glm::ivec3 first = bits != 0 ? firstVoxelOf(word) : glm::ivec3(0);
        for (; bits != 0; bits &= bits - 1) {
            visit(first + glm::ivec3(lowestBit(bits), 0, 0));
        }
    }
};

} // namespace voxloom
