#pragma once

#include "core/segment/Kernels.h"

// The parts of merging that go one link after another, and so run on the host. They touch no voxel.

namespace voxloom::segment {

/// Gives each pass, in their order from the highest down, the depth of the basins that it drowns: from the lower of
/// the two sides' summits down to the pass.
void costByDepth(std::span<Link> passes, std::vector<float> heights);

/// For each basin, the height down to which a flood from the markers, the first basins, must fall to reach it.
[[nodiscard]] std::vector<float> floodLevels(std::span<const Link> passes, Index basins, Index markers);

/// The extrema that climb through scale space.
struct Climbers {
    /// One for each of `basins`.
    std::vector<Place> places;
    std::vector<Index> basins;
    int steps = 0;
    /// With the step at which they met as their cost.
    std::vector<Link> meetings;

    /// Ends a step: of those that have come to one voxel, the first goes on for all.
    void meet();
};

/// How a grouping made regions of basins, on the host.
struct Merges {
    std::vector<BasinLook> looks;
    std::vector<Place> summits;
    std::vector<float> heights;
    std::vector<Link> links;
    std::vector<std::uint8_t> joined;
    /// That of the grouping.
    Index firstLink = 0;

    /// The summits of the two parts that a basin's region was last merged from; nothing for a single basin.
    [[nodiscard]] std::optional<std::array<Place, 2>> lastOf(Index basin) const;
};

} // namespace voxloom::segment
