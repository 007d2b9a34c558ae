#pragma once

#include "core/compute/Atomic.h"
#include "core/track/maths/Selection.h"

namespace voxloom::track {

/// What a connectome needs of a line.
struct LineEnds {
    static constexpr std::uint32_t noEdge = ~0U;

    std::uint32_t edge = noEdge;
    float length = 0;
    /// NaN if no part of it lies in the map.
    float meanOfMap = 0;
};

struct Connecting {
    AtlasView atlas;
    Selection selection;
    ImageView map;

    [[nodiscard]] VOXLOOM_HOST_DEVICE LineEnds endsOf(const LinesView& lines, std::uint64_t line) const {
        const glm::vec3* points = lines.points + lines.offsets[line];
        const auto count = static_cast<std::uint32_t>(lines.offsets[line + 1] - lines.offsets[line]);
        float length = 0;
        float before = 0;
        // By the trapezoid rule: the map's integral, and the length that it is over.
        glm::vec2 sums(0);
        for (std::uint32_t point = 0; point < count; ++point) {
            const float after = point + 1 < count ? glm::distance(points[point], points[point + 1]) : 0;
            if (map.exists() && withinVoxels(map.worldToVoxel * glm::vec4(points[point], 1), map.shape)) {
                sums += (before + after) * glm::vec2(map.linear(points[point]), 1);
            }
            length += after;
            before = after;
        }
        if (selection.judge(SoloTeam{}, points, count, {0, count - 1}, length) != Fate::Kept) {
            return {};
        }
        return {static_cast<std::uint32_t>(atlas.edgeOf(points[0], points[count - 1])), length,
                sums.y > 0 ? sums.x / sums.y : std::numeric_limits<float>::quiet_NaN()};
    }
};

VOXLOOM_HOST_DEVICE void addToEdge(const LineEnds& line, double weight, EdgeSums* edges) {
    if (line.edge == LineEnds::noEdge) {
        return;
    }
    EdgeSums& edge = edges[line.edge];
    shared::add(edge.lines, 1.0);
    shared::add(edge.weight, weight);
    shared::add(edge.length, weight * line.length);
    if (isFinite(line.meanOfMap)) {
        shared::add(edge.mapWeight, weight);
        shared::add(edge.map, weight * line.meanOfMap);
    }
}

} // namespace voxloom::track
