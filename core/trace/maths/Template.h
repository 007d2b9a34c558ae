#pragma once

#include "core/compute/ImageView.h"
#include "core/data/network/Pose.h"

#include <algorithm>

// How well a tube fits, in the tracer's space.

namespace voxloom::trace {

using PatchColumn = std::array<float, patchLength>;

enum class Cost : std::uint8_t { Correlation, Difference };

/// An image, and the rules for following its tubes.
struct Field {
    ImageView image;
    /// Of the whole volume, of which the image may hold only the box from this corner on.
    glm::ivec3 shape{0};
    glm::ivec3 corner{0};
    /// A voxel's sides.
    glm::vec3 sides{1};
    /// Values are read as (value - background) * gain, which is 1 for the strongest tubes, whether bright or dark.
    float background = 0;
    float gain = 1;
    /// A contrast that means nothing.
    float noise = 0;
    Cost cost = Cost::Correlation;
    float threshold = 0.5F;
    /// In radians, for each step.
    float turn = 0.7F;
    float leastRadius = 0.7F;
    float greatestRadius = 16;
    /// Only the tubes' walls are stained.
    bool isHollow = false;

    /// In a single slice, tubes and their templates lie in its plane.
    [[nodiscard]] VOXLOOM_HOST_DEVICE bool isFlat() const { return shape.z == 1; }

    /// For a place in the tracer's space; within the volume.
    [[nodiscard]] VOXLOOM_HOST_DEVICE glm::ivec3 voxelNearest(glm::vec3 place) const {
        return glm::clamp(glm::ivec3(glm::round(place / sides)), glm::ivec3(0), shape - 1);
    }

    /// That of the nearest voxel which the image holds.
    [[nodiscard]] VOXLOOM_HOST_DEVICE float valueAt(glm::ivec3 voxel) const {
        return image.value(glm::clamp(voxel - corner, glm::ivec3(0), image.shape - 1));
    }

    [[nodiscard]] VOXLOOM_HOST_DEVICE bool smoothsSlices() const { return !isFlat() && sides.z < 2; }

    /// Zero outside the volume, and where it is not finite. A single slice's edge repeats, as its background is seldom
    /// even.
    [[nodiscard]] VOXLOOM_HOST_DEVICE float atVoxel(glm::vec3 voxel) const {
        const bool within = isFlat() || withinVoxels(voxel, shape);
#ifdef __CUDA_ARCH__
        // With no branch before it, a column's fetches are all under way at once.
        // The corner is taken off last, which rounds nothing.
        const glm::vec3 texel = (voxel + 0.5F) - glm::vec3(corner);
        const float sample = tex3D<float>(image.linearTexture, texel.x, texel.y, texel.z);
        const float value = image.scale.valueOfStored(sample * glm::max(image.scale.steps, 1.0F));
#else
        if (!within) {
            return 0;
        }
        voxel = glm::clamp(voxel - glm::vec3(corner), glm::vec3(0), glm::vec3(image.shape - 1));
        const glm::ivec3 low(voxel);
        const glm::vec3 share = glm::max(voxel - glm::vec3(low), 0.0F);
        const float* first = image.voxels + offsetOf(low, image.shape);
        const std::size_t x = low.x + 1 < image.shape.x ? 1 : 0;
        const std::size_t y = low.y + 1 < image.shape.y ? image.shape.x : 0;
        const std::size_t z = low.z + 1 < image.shape.z ? static_cast<std::size_t>(image.shape.x) * image.shape.y : 0;
        const glm::vec4 near(first[0], first[x], first[y], first[x + y]);
        const glm::vec4 far(first[z], first[z + x], first[z + y], first[z + x + y]);
        const glm::vec4 square = near + share.z * (far - near);
        const float left = square.x + share.y * (square.z - square.x);
        const float value = left + share.x * (square.y + share.y * (square.w - square.y) - left);
#endif
        return within && isFinite(value) ? (value - background) * gain : 0;
    }
    [[nodiscard]] VOXLOOM_HOST_DEVICE float at(glm::vec3 place) const { return atVoxel(place / sides); }

    [[nodiscard]] VOXLOOM_HOST_DEVICE PatchColumn column(glm::vec3 first, glm::vec3 along) const {
        PatchColumn values{};
#ifndef __CUDACC__
        if (innerColumn(first, along, values)) {
            return values;
        }
#endif
        VOXLOOM_UNROLL
        for (int row = 0; row < patchLength; ++row) {
            values[row] = atVoxel(first + static_cast<float>(row) * along);
        }
        return values;
    }

    /// How far from its axis a tube shows in a direction: further where the voxels are long, as they blur it.
    [[nodiscard]] VOXLOOM_HOST_DEVICE float reachOf(const Pose& pose, glm::vec3 direction) const {
        const float smear = pose.smear * direction.z;
        return std::sqrt(pose.radius * pose.radius + smear * smear +
                         0.2F * glm::dot(direction * direction, sides * sides - 1.0F));
    }

#ifndef __CUDACC__
    /// The same, four rows at a time, for a column that keeps clear of the volume's faces. False for any other.
    bool innerColumn(glm::vec3 first, glm::vec3 along, PatchColumn& values) const {
        using Floats = float __attribute__((vector_size(16)));
        using Ints = int __attribute__((vector_size(16)));
        const glm::vec3 last = first + (patchLength - 1.0F) * along;
        const glm::vec3 least = glm::min(first, last) - glm::vec3(corner);
        const glm::vec3 room = glm::vec3(corner + image.shape) - glm::max(first, last);
        const bool fitsInDepth = isFlat() ? first.z == 0 && along.z == 0 : least.z >= 0.01F && room.z >= 1.01F;
        if (std::min(least.x, least.y) < 0.01F || std::min(room.x, room.y) < 1.01F || !fitsInDepth) {
            return false;
        }
        const std::size_t pitch = image.shape.x;
        const std::size_t area = isFlat() ? 0 : pitch * image.shape.y;
        for (int half = 0; half < patchLength; half += 4) {
            const Floats rows = Floats{0, 1, 2, 3} + static_cast<float>(half);
            std::array<Floats, 3> shares{};
            std::array<Ints, 3> lows{};
            for (int axis = 0; axis < 3; ++axis) {
                const Floats place = first[axis] + rows * along[axis];
                lows[axis] = __builtin_convertvector(place, Ints);
                shares[axis] = place - __builtin_convertvector(lows[axis], Floats);
                lows[axis] -= corner[axis];
            }
            // For each row, the square of four values at its z.
            std::array<Floats, 4> squares{};
            for (int row = 0; row < 4; ++row) {
                const float* near = image.voxels + lows[2][row] * area + lows[1][row] * pitch + lows[0][row];
                const float* far = near + area;
                const Floats front{near[0], near[1], near[pitch], near[pitch + 1]};
                squares[row] = front + shares[2][row] * (Floats{far[0], far[1], far[pitch], far[pitch + 1]} - front);
            }
            const auto ofRows = [&](int which) {
                return Floats{squares[0][which], squares[1][which], squares[2][which], squares[3][which]};
            };
            const Floats left = ofRows(0) + shares[1] * (ofRows(2) - ofRows(0));
            const Floats right = ofRows(1) + shares[1] * (ofRows(3) - ofRows(1));
            const Floats result = (left + shares[0] * (right - left) - background) * gain;
            for (int row = 0; row < 4; ++row) {
                values[half + row] = isFinite(result[row]) ? result[row] : 0;
            }
        }
        return true;
    }
#endif
};

/// The first lies in the plane of x and y, where a microscope sees best.
VOXLOOM_HOST_DEVICE Perpendiculars acrossOf(glm::vec3 direction) {
    const glm::vec3 level(-direction.y, direction.x, 0);
    const glm::vec3 first = glm::dot(level, level) > 1e-6F ? glm::normalize(level) : glm::vec3(1, 0, 0);
    return {first, glm::cross(direction, first)};
}

struct Match {
    /// From 0 for a perfect tube to 1 for none.
    float cost;
    /// Their mean values.
    float core;
    float flanks;
};

VOXLOOM_HOST_DEVICE float unitClamped(float value) {
#ifdef __CUDA_ARCH__
    return __saturatef(value);
#else
    // Without a comparison, which would stop the vectoriser.
    return 0.5F * (std::fabs(value) - std::fabs(value - 1) + 1);
#endif
}

/// A CPU keeps a sum for each row, and adds to several at once. A GPU's thread has better uses for the registers.
#ifdef __CUDA_ARCH__
using PatchSums = std::array<float, 1>;
#else
using PatchSums = PatchColumn;
#endif

template <class Team>
VOXLOOM_HOST_DEVICE float meanOverPatches(const Team& team, const PatchSums& sums) {
    float sum = 0;
    for (const float part : sums) {
        sum += part;
    }
    return team.sum(sum) / (2 * patchWidth * patchLength);
}

/// One of two perpendicular patches through the axis, in voxels, and its template: a core that is a third of its width,
/// or that core's wall, with edges as soft as interpolated voxels make them.
class Patch {
public:
    /// With `ahead` it starts at the pose, and else it is centred on it.
    VOXLOOM_HOST_DEVICE Patch(const Field& field, const Pose& pose, bool ahead, int number) {
        const Perpendiculars across = acrossOf(pose.direction);
        const glm::vec3 side = number == 0 ? across.first : (field.isFlat() ? -across.first : across.second);
        // As long in voxels whichever way it points, or a bead that is smeared along z would pass for a tube.
        const glm::vec3 along =
            glm::normalize(pose.direction / field.sides) * ((0.6F * pose.radius + 6.7F) / (patchLength - 1));
        start_ = pose.position / field.sides - (ahead ? 0.0F : 0.5F * (patchLength - 1)) * along;
        reach_ = field.reachOf(pose, side);
        side_ = side / field.sides;
        wall_ = field.isHollow ? reach_ : 0;
        halfWidth_ = field.isHollow ? 0.6F * glm::length(side * field.sides) + 0.12F * reach_ : reach_;
        steepness_ = 1 / (1.3F * glm::length(side * field.sides) + 0.35F * halfWidth_);
        // Each row is a little further across than the last, so that a thick tube's wall cannot hide between columns.
        stagger_ = 6 * reach_ / (patchWidth * patchLength);
        down_ = along + stagger_ * side_;
    }

    [[nodiscard]] VOXLOOM_HOST_DEVICE PatchColumn read(const Field& field, int column) const {
        return field.column(start_ + offsetOf(column) * side_, down_);
    }
    [[nodiscard]] VOXLOOM_HOST_DEVICE float weight(int column, int row) const {
        const float offset = std::fabs(offsetOf(column) + static_cast<float>(row) * stagger_);
        return unitClamped(0.5F + (halfWidth_ - std::fabs(offset - wall_)) * steepness_);
    }

private:
    [[nodiscard]] VOXLOOM_HOST_DEVICE float offsetOf(int column) const {
        return (static_cast<float>(column * patchLength) + 0.5F) * stagger_ - 3 * reach_;
    }

    glm::vec3 start_{0};
    glm::vec3 side_{0};
    glm::vec3 down_{0};
    float reach_ = 0;
    /// The bright band lies this far from the axis.
    float wall_ = 0;
    float halfWidth_ = 0;
    float steepness_ = 0;
    float stagger_ = 0;
};

/// Compares a pose's patches with their template. A team's lanes share the columns.
template <class Team = SoloTeam>
VOXLOOM_HOST_DEVICE Match matchOf(const Field& field, const Pose& pose, bool ahead, const Team& team = {}) {
    PatchSums values{};
    PatchSums squares{};
    PatchSums weights{};
    PatchSums weightSquares{};
    PatchSums products{};
    PatchSums differences{};
    for (int number = 0; number < 2; ++number) {
        const Patch patch(field, pose, ahead, number);
        for (int column = team.rank(); column < patchWidth; column += Team::size) {
            const PatchColumn read = patch.read(field, column);
            for (int row = 0; row < patchLength; ++row) {
                const float weight = patch.weight(column, row);
                const std::size_t sum = row % values.size();
                values[sum] += read[row];
                squares[sum] += read[row] * read[row];
                weights[sum] += weight;
                weightSquares[sum] += weight * weight;
                products[sum] += read[row] * weight;
                differences[sum] += std::fabs(unitClamped(read[row]) - weight);
            }
        }
    }
    const float mean = meanOverPatches(team, values);
    const float meanWeight = meanOverPatches(team, weights);
    const float spread = meanOverPatches(team, weightSquares) - meanWeight * meanWeight;
    const float covariance = meanOverPatches(team, products) - mean * meanWeight;
    const float variance = glm::max(meanOverPatches(team, squares) - mean * mean, 0.0F) + field.noise * field.noise;
    const float flanks = mean - covariance / spread * meanWeight;
    return {field.cost == Cost::Difference ? meanOverPatches(team, differences)
                                           : 1 - covariance / std::sqrt(variance * spread),
            flanks + covariance / spread, flanks};
}

} // namespace voxloom::trace
