#pragma once

#include "core/base/HostDevice.h"

namespace voxloom::track {

/// The coefficients of an even function of order 8 on the sphere.
inline constexpr int fodTerms = 45;

/// An orientation distribution as a polynomial of a unit vector, which takes one multiply-add for each term:
/// A + xy B + xz C + yz D, where A has degree 4 in (x², y²), and B, C and D have degree 3.
struct alignas(16) Fod {
    static constexpr int stride = 48;
    static constexpr int constantTerm = 14;
    /// Holds the largest amplitude. Interpolated with the other terms, it bounds the interpolated function.
    static constexpr int largestTerm = fodTerms;

    std::array<float, stride> terms;

    [[nodiscard]] VOXLOOM_HOST_DEVICE float largest() const { return terms[largestTerm]; }

    [[nodiscard]] VOXLOOM_HOST_DEVICE float amplitude(glm::vec3 direction) const {
        const float xx = direction.x * direction.x;
        const float yy = direction.y * direction.y;
        return horner<4, 0>(xx, yy) + direction.x * direction.y * horner<3, 15>(xx, yy) +
               direction.z * (direction.x * horner<3, 25>(xx, yy) + direction.y * horner<3, 35>(xx, yy));
    }

private:
    template <int Degree, int First>
    [[nodiscard]] VOXLOOM_HOST_DEVICE float horner(float xx, float yy) const {
        int next = First;
        float result = terms[next++];
        VOXLOOM_UNROLL
        for (int degree = 1; degree <= Degree; ++degree) {
            float row = terms[next++];
            VOXLOOM_UNROLL
            for (int power = 0; power < degree; ++power) {
                row = row * yy + terms[next++];
            }
            result = result * xx + row;
        }
        return result;
    }
};

/// The amplitudes of one voxel in a square that covers the hemisphere, by the octahedral map.
struct AmplitudeTable {
    static constexpr int side = 24;
    static constexpr int cells = side * side;

    [[nodiscard]] VOXLOOM_HOST_DEVICE static int cellOf(glm::vec3 direction) {
        const float scale = (direction.z < 0 ? -0.4999F : 0.4999F) * side /
                            (std::abs(direction.x) + std::abs(direction.y) + std::abs(direction.z));
        return static_cast<int>((direction.x + direction.y) * scale + 0.5F * side) * side +
               static_cast<int>((direction.x - direction.y) * scale + 0.5F * side);
    }

    [[nodiscard]] VOXLOOM_HOST_DEVICE static glm::vec3 directionOf(int cell) {
        const glm::vec2 square = (glm::vec2(glm::ivec2(cell / side, cell % side)) + 0.5F) / (0.5F * side) - 1.0F;
        const glm::vec2 flat = 0.5F * glm::vec2(square.x + square.y, square.x - square.y);
        return glm::normalize(glm::vec3(flat, 1 - std::abs(flat.x) - std::abs(flat.y)));
    }

    /// An entry is the upper half of a float (bfloat16): it has any range, and both processors widen it by a shift.
    [[nodiscard]] VOXLOOM_HOST_DEVICE static std::uint16_t encode(float value) {
        return static_cast<std::uint16_t>((bitsOf(value) + 0x8000U) >> 16U);
    }
    [[nodiscard]] VOXLOOM_HOST_DEVICE static float decode(std::uint16_t entry) {
        return floatOf(static_cast<std::uint32_t>(entry) << 16U);
    }
};

} // namespace voxloom::track
