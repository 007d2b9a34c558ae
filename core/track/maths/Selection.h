#pragma once

#include "core/compute/ImageView.h"
#include "core/compute/VoxelWalk.h"
#include "core/data/DrawCommand.h"
#include "core/track/maths/AtlasView.h"

namespace voxloom::track {

/// An anchor includes lines too.
enum class RoiRole : std::uint8_t { Include, Exclude, End, Anchor };
enum class RoiShape : std::uint8_t { Sphere, Box, Mask };

struct RoiView {
    RoiShape shape = RoiShape::Sphere;
    RoiRole role = RoiRole::Include;
    /// For a mask, how far it has been moved.
    glm::vec3 centre{0};
    /// A sphere's radius is the first.
    glm::vec3 halfSize{0};
    ImageView mask;

    [[nodiscard]] VOXLOOM_HOST_DEVICE bool contains(glm::vec3 point) const {
        const glm::vec3 offset = point - centre;
        switch (shape) {
        case RoiShape::Sphere: return glm::dot(offset, offset) <= halfSize.x * halfSize.x;
        case RoiShape::Box:
            return std::abs(offset.x) <= halfSize.x && std::abs(offset.y) <= halfSize.y &&
                   std::abs(offset.z) <= halfSize.z;
        case RoiShape::Mask: break;
        }
        return mask.nearest(offset) != 0;
    }

    /// Whether any part of a segment lies in it, however thin it is and however long the step.
    [[nodiscard]] VOXLOOM_HOST_DEVICE bool meets(glm::vec3 from, glm::vec3 to) const {
        const glm::vec3 delta = to - from;
        if (shape == RoiShape::Sphere) {
            const float nearest = glm::dot(centre - from, delta) / glm::max(glm::dot(delta, delta), 1e-30F);
            return contains(glm::mix(from, to, glm::clamp(nearest, 0.0F, 1.0F)));
        }
        if (shape == RoiShape::Box) {
            const glm::vec2 stretch = stretchInBox(from - centre, delta, -halfSize, halfSize);
            return stretch.x <= stretch.y;
        }
        return anyVoxelAlong(mask.worldToVoxel * glm::vec4(from - centre, 1),
                             mask.worldToVoxel * glm::vec4(to - centre, 1), mask.shape,
                             [&](glm::ivec3 voxel) { return mask.scale.exact(mask.fetch(voxel)) != 0; });
    }
};

/// What became of a seed or its line.
enum class Fate : std::uint8_t {
    Kept,
    SeedOutside,
    NoDirection,
    TooShort,
    TooLong,
    MissedRegion,
    Excluded,
    Implausible,
    Unused
};
inline constexpr int fateCount = static_cast<int>(Fate::Unused);

/// The rules that a finished line must meet.
struct Selection {
    const RoiView* regions = nullptr;
    int regionCount = 0;
    float minLength = 0;
    float maxLength = 1e30F;

    /// A sum of steps may miss a limit that it equals, by rounding.
    static constexpr float lengthTolerance = 1e-5F;

    [[nodiscard]] VOXLOOM_HOST_DEVICE bool isTooLong(float length) const {
        return length > maxLength * (1 + lengthTolerance);
    }

    /// The points run from the first to the end `ends.y`. Any after that run from the first again, to the end `ends.x`.
    template <class Team>
    [[nodiscard]] VOXLOOM_HOST_DEVICE Fate judge(const Team& team, const glm::vec3* points, std::uint32_t count,
                                                 glm::uvec2 ends, float length) const {
        if (isTooLong(length)) {
            return Fate::TooLong;
        }
        if (count == 0 || length < minLength * (1 - lengthTolerance)) {
            return Fate::TooShort;
        }
        for (int number = 0; number < regionCount; ++number) {
            const RoiView& region = regions[number];
            bool inside = false;
            if (region.role == RoiRole::End) {
                inside = region.contains(points[ends.x]) || region.contains(points[ends.y]);
            } else {
                for (std::uint32_t point = team.rank(); point < count && !inside; point += Team::size) {
                    inside = region.meets(points[point == 0 || point == ends.y + 1 ? 0 : point - 1], points[point]);
                }
                inside = team.firstLane(inside) >= 0;
            }
            if (inside == (region.role == RoiRole::Exclude)) {
                return inside ? Fate::Excluded : Fate::MissedRegion;
            }
        }
        return Fate::Kept;
    }
};

/// Packed lines in a device's memory.
struct LinesView {
    glm::vec3* points = nullptr;
    std::uint64_t* offsets = nullptr;
    std::uint64_t count = 0;
    /// The number of each line's seed among its points; only while lines are added.
    std::uint32_t* seeds = nullptr;
};

/// Further rules for lines that are stored, which the connectome does not follow.
struct Narrowing {
    /// With an atlas, lines must join the regions of this edge.
    AtlasView atlas;
    std::size_t edge = 0;
    /// Null, or a byte for each line that is zero if it is left out.
    const std::uint8_t* allowed = nullptr;

    [[nodiscard]] VOXLOOM_HOST_DEVICE bool admits(std::uint64_t line, glm::vec3 first, glm::vec3 last) const {
        return (allowed == nullptr || allowed[line] != 0) && (!atlas.exists() || atlas.edgeOf(first, last) == edge);
    }
};

/// Measures a line, and returns its command, which has no vertices if the line fails the selection.
template <class Team>
VOXLOOM_HOST_DEVICE DrawCommand selectLine(const Team& team, const LinesView& lines, std::uint64_t line,
                                           const Selection& selection, const Narrowing& narrowing, float* lengths) {
    const glm::vec3* points = lines.points + lines.offsets[line];
    const auto count = static_cast<std::uint32_t>(lines.offsets[line + 1] - lines.offsets[line]);
    float length = 0;
    for (std::uint32_t point = 1 + team.rank(); point < count; point += Team::size) {
        length += glm::distance(points[point - 1], points[point]);
    }
    length = team.sum(length);
    if (team.rank() == 0) {
        lengths[line] = length;
    }
    const bool kept = selection.judge(team, points, count, {0, count - 1}, length) == Fate::Kept &&
                      narrowing.admits(line, points[0], points[count - 1]);
    return {kept ? 2 * count : 0, 1, static_cast<std::uint32_t>(2 * lines.offsets[line]),
            static_cast<std::uint32_t>(line)};
}

} // namespace voxloom::track
