#pragma once

#include "core/track/maths/FieldView.h"
#include "core/track/maths/Fod.h"

namespace voxloom::track {

/// A field's amplitudes in fixed directions, laid out so that interpolating one takes a single scattered read: for each
/// cell between eight voxels, and each direction, a word holds a byte from each corner. The directions are a square
/// that covers the hemisphere by the octahedral map.
struct AmplitudeTable {
    static constexpr int side = 20;
    static constexpr int directions = side * side;
    static constexpr float fullByte = 255;

    using Corners = std::array<std::uint32_t, 8>;
    /// The largest amplitude at each corner, which a full byte stands for.
    struct alignas(16) Scales {
        std::array<float, 8> values;
    };

    /// Like FieldView's index, by each cell's lowest corner. Cell 0 is all zeros.
    const std::uint32_t* cells = nullptr;
    const Scales* scales = nullptr;
    const std::uint64_t* words = nullptr;

    struct Sample {
        float amplitude = 0;
        float largest = 0;
    };

    [[nodiscard]] VOXLOOM_HOST_DEVICE Sample at(const FieldView::Place& place, glm::vec3 direction) const {
        const std::size_t cell = cells[place.lowestCorner];
        const std::uint64_t word = words[cell * directions + numberOf(direction)];
        const Scales own = scales[cell];
        Sample sample;
        VOXLOOM_UNROLL
        for (int corner = 0; corner < 8; ++corner) {
            const float share = cornerWeight(place.fraction, corner) * own.values[corner];
            sample.amplitude += share * byteAt(word, corner);
            sample.largest += share;
        }
        sample.amplitude *= 1 / fullByte;
        return sample;
    }

    [[nodiscard]] VOXLOOM_HOST_DEVICE static float byteAt(std::uint64_t word, int corner) {
#ifdef __CUDA_ARCH__
        // A GPU converts integers at an eighth of the rate at which it adds, so the byte goes into the mantissa of 2²³.
        const auto half = static_cast<std::uint32_t>(word >> 32 * (corner / 4));
        return __uint_as_float(__byte_perm(half, 0x4B000000U, 0x7440 + corner % 4)) - 0x1p23F;
#else
        return static_cast<std::uint8_t>(word >> 8 * corner);
#endif
    }

    [[nodiscard]] VOXLOOM_HOST_DEVICE static int numberOf(glm::vec3 direction) {
        const float scale = (direction.z < 0 ? -0.4999F : 0.4999F) * side /
                            (std::abs(direction.x) + std::abs(direction.y) + std::abs(direction.z));
        return static_cast<int>((direction.x + direction.y) * scale + 0.5F * side) * side +
               static_cast<int>((direction.x - direction.y) * scale + 0.5F * side);
    }

    [[nodiscard]] VOXLOOM_HOST_DEVICE static glm::vec3 directionOf(int number) {
        const glm::vec2 square = (glm::vec2(glm::ivec2(number / side, number % side)) + 0.5F) / (0.5F * side) - 1.0F;
        const glm::vec2 flat = 0.5F * glm::vec2(square.x + square.y, square.x - square.y);
        return glm::normalize(glm::vec3(flat, 1 - std::abs(flat.x) - std::abs(flat.y)));
    }

    /// Negative amplitudes become zero.
    [[nodiscard]] VOXLOOM_HOST_DEVICE static std::uint8_t byteOf(const Fod& fod, glm::vec3 direction) {
        return static_cast<std::uint8_t>(
            glm::clamp(fod.amplitude(direction) * (fullByte / glm::max(fod.largest(), 1e-30F)) + 0.5F, 0.0F, fullByte));
    }

    /// From the bytes of all voxels, in which each has `directions`.
    [[nodiscard]] VOXLOOM_HOST_DEVICE static std::uint64_t wordOf(const Corners& corners, const std::uint8_t* bytes,
                                                                  int direction) {
        std::uint64_t word = 0;
        VOXLOOM_UNROLL
        for (int corner = 0; corner < 8; ++corner) {
            word |= std::uint64_t{bytes[std::size_t{corners[corner]} * directions + direction]} << 8 * corner;
        }
        return word;
    }
};

} // namespace voxloom::track
