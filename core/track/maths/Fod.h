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

} // namespace voxloom::track
