#pragma once

#include "core/data/Streamlines.h"
#include "core/data/Volume.h"

#include <array>

namespace voxloom {

// Lines that have weights count by them in every sum and mean.

/// For each voxel, the number of lines that pass through it.
[[nodiscard]] Volume trackDensity(const Streamlines& lines, const Grid& grid);

struct NamedMap {
    std::string name;
    VolumePtr volume;
};

struct Spread {
    double mean = 0;
    double deviation = 0;
};

/// A map along a bundle, from its first end to its second: at even shares of each line's length, or at even distances
/// from its anchor.
struct Profile {
    static constexpr int nodes = 100;
    static constexpr int anchorNode = nodes / 2;

    std::string map;
    /// Over the whole length of all lines.
    double mean = 0;
    /// Over the lines.
    std::vector<Spread> along;
};

struct BundleStatistics {
    std::string name;
    std::uint64_t count = 0;
    /// Of all lines, if they have weights.
    std::optional<double> weight;
    /// Zero unless the profiles are anchored.
    double nodeSpacing = 0;
    Spread length;
    double shortest = 0;
    double longest = 0;
    /// Of the grid's voxels that any line passes through.
    double volume = 0;
    /// Where each end lies beside the other, as in "left posterior". All lines are turned to run towards right,
    /// anterior or superior, whichever the ends are furthest apart in.
    std::array<std::string, 2> ends;
    /// The mean place of each node of the profiles.
    std::vector<glm::dvec3> nodes;
    std::vector<Profile> profiles;
};

/// Places outside a map, or in its voxels that are not finite, are left out of its means.
[[nodiscard]] BundleStatistics measureBundle(std::string name, const Streamlines& lines, const Grid& grid,
                                             std::span<const NamedMap> maps);

/// A row for each bundle.
[[nodiscard]] std::string statisticsCsv(std::span<const BundleStatistics> bundles);
/// A row for each node of each profile.
[[nodiscard]] std::string profilesCsv(std::span<const BundleStatistics> bundles);

} // namespace voxloom
