#pragma once

#include "core/compute/ImageView.h"
#include <array>

// One voxel of each filter. Nothing here calls a function that the CPU and the GPU round differently.

namespace voxloom::filter {

VOXLOOM_HOST_DEVICE float clampedValue(const ImageView& image, glm::ivec3 voxel) {
    return image.value(glm::clamp(voxel, glm::ivec3(0), image.shape - 1));
}

/// The middle one of the finite values, of which there must be some, by Torben Mogensen's bisection: it needs no memory
/// for them. `forEach(visit)` passes each value to `visit`.
template <class ForEach>
VOXLOOM_HOST_DEVICE float middleOf(const ForEach& forEach) {
    constexpr float largest = std::numeric_limits<float>::max();
    float low = largest;
    float high = -largest;
    int count = 0;
    forEach([&](float value) {
        if (isFinite(value)) {
            low = glm::min(low, value);
            high = glm::max(high, value);
            ++count;
        }
    });
    while (low < high) {
        const float halfway = glm::max(low / 2 + high / 2, low);
        const float guess = halfway < high ? halfway : low;
        float below = low;
        float above = high;
        int notAbove = 0;
        forEach([&](float value) {
            const bool isBelow = value <= guess && value >= -largest;
            notAbove += isBelow ? 1 : 0;
            below = isBelow && value > below ? value : below;
            above = value > guess && value < above ? value : above;
        });
        if (notAbove > count / 2) {
            high = below;
        } else {
            low = above;
        }
    }
    return low;
}

VOXLOOM_HOST_DEVICE float medianAt(const ImageView& image, glm::ivec3 voxel, glm::ivec3 radii) {
    if (const float own = image.value(voxel); !isFinite(own)) {
        return own;
    }
    const auto inBox = [&](const auto& visit) {
        for (int z = -radii.z; z <= radii.z; ++z) {
            for (int y = -radii.y; y <= radii.y; ++y) {
                for (int x = -radii.x; x <= radii.x; ++x) {
                    visit(clampedValue(image, voxel + glm::ivec3(x, y, z)));
                }
            }
        }
    };
    // A small box is read once.
    std::array<float, 125> values; // NOLINT(cppcoreguidelines-pro-type-member-init)
    if (const glm::ivec3 box = 2 * radii + 1; box.x * box.y * box.z > static_cast<int>(values.size())) {
        return middleOf(inBox);
    }
    int count = 0;
    inBox([&](float value) { values[count++] = value; });
    return middleOf([&](const auto& visit) {
        for (int place = 0; place < count; ++place) {
            visit(values[place]);
        }
    });
}

/// Of a symmetric matrix, by Jacobi's rotations. `beside[i]` is the element outside row and column i.
VOXLOOM_HOST_DEVICE glm::vec3 eigenvaluesOf(glm::vec3 diagonal, glm::vec3 beside) {
    constexpr int sweeps = 4;
    for (int rotation = 0; rotation < 3 * sweeps; ++rotation) {
        if (beside.z != 0) {
            const float ratio = (diagonal.y - diagonal.x) / (2 * beside.z);
            const float tangent = (ratio < 0 ? -1.0F : 1.0F) / (glm::abs(ratio) + std::sqrt(ratio * ratio + 1));
            const float cosine = 1 / std::sqrt(tangent * tangent + 1);
            diagonal += tangent * beside.z * glm::vec3(-1, 1, 0);
            beside = {cosine * (beside.x + tangent * beside.y), cosine * (beside.y - tangent * beside.x), 0};
        }
        diagonal = {diagonal.y, diagonal.z, diagonal.x};
        beside = {beside.y, beside.z, beside.x};
    }
    return diagonal;
}

/// The geometric mean of the two strongest curvatures across a ridge; in a single slice, the strongest.
VOXLOOM_HOST_DEVICE float tubenessAt(const ImageView& image, glm::ivec3 voxel, glm::vec3 scale, float sign) {
    const float own = image.value(voxel);
    if (!isFinite(own)) {
        return own;
    }
    const auto rise = [&](glm::ivec3 step) {
        const float value = clampedValue(image, voxel + step);
        return isFinite(value) ? value - own : 0;
    };
    // Differences of the fourth order, or else a slanted sheet would pass for a faint tube.
    const auto both = [&](glm::ivec3 step) {
        return (16 * (rise(step) + rise(-step)) - (rise(2 * step) + rise(-2 * step))) / 12;
    };
    const glm::vec3 diagonal = glm::vec3(both({1, 0, 0}), both({0, 1, 0}), both({0, 0, 1})) * scale * scale;
    const glm::vec3 beside = glm::vec3(both({0, 1, 1}) - both({0, 1, -1}), both({1, 0, 1}) - both({1, 0, -1}),
                                       both({1, 1, 0}) - both({1, -1, 0})) *
                             glm::vec3(scale.y * scale.z, scale.x * scale.z, scale.x * scale.y) / 4.0F;
    const glm::vec3 curvatures = glm::max(eigenvaluesOf(-sign * diagonal, -sign * beside), 0.0F);
    const float first = glm::max(curvatures.x, glm::max(curvatures.y, curvatures.z));
    const float second =
        glm::max(glm::min(curvatures.x, curvatures.y), glm::min(glm::max(curvatures.x, curvatures.y), curvatures.z));
    const bool isFlat = image.shape.x == 1 || image.shape.y == 1 || image.shape.z == 1;
    return isFlat ? first : std::sqrt(first) * std::sqrt(second);
}

/// A voxel coordinate with so many bits after the point, as floats are too coarse and doubles too slow on most GPUs.
using FixedPlace = glm::vec<3, std::int64_t>;
inline constexpr int fixedBits = 32;

[[nodiscard]] inline FixedPlace fixedOf(glm::dvec3 place) {
    return glm::round(place * std::exp2(fixedBits));
}

VOXLOOM_HOST_DEVICE float resampledAt(const ImageView& image, FixedPlace place, bool isLinear) {
    constexpr std::int64_t one = std::int64_t{1} << fixedBits;
    constexpr std::int64_t shift = fixedBits;
    const float nearest = clampedValue(image, glm::ivec3((place + one / 2) >> shift));
    if (!isLinear || !isFinite(nearest)) {
        return nearest;
    }
    const glm::ivec3 low(place >> shift);
    const glm::vec3 fraction = glm::vec3(glm::ivec3((place & (one - 1)) >> (shift - 24))) * 0x1p-24F;
    float sum = 0;
    for (int corner = 0; corner < 8; ++corner) {
        const float value = clampedValue(image, low + cornerOffset(corner));
        sum += isFinite(value) ? cornerWeight(fraction, corner) * (value - nearest) : 0;
    }
    return nearest + sum;
}

} // namespace voxloom::filter
