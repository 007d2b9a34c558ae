#pragma once

#include "core/base/Note.h"
#include "core/segment/Kernels.h"

#include <map>

// Regions on the host, as they are listed and saved.

namespace voxloom::segment {

/// What a request has come to.
struct Outcome {
    Index regions = 0;
    Index basins = 0;
    /// The values that were used.
    std::optional<double> threshold;
    std::optional<double> depth;
    double greatestDepth = 0;
    /// Changes whenever the basins' labels are written.
    std::uint64_t floods = 0;
    /// Rising, and without the background.
    std::vector<Index> selected;
    std::vector<Note> notes;
    /// By stage, for the latest request.
    std::map<std::string, double> seconds;
};

[[nodiscard]] inline std::size_t footprint(const Outcome& /*outcome*/) {
    return sizeof(Outcome);
}

struct LabelRow {
    /// Its number in a saved image: its place in the table, from 1, or its marker's.
    std::uint64_t label = 0;
    std::string name;
    std::uint64_t voxels = 0;
    double volume = 0;
    glm::dvec3 centroid{0};
    /// The first and the last voxel along each axis.
    glm::ivec3 low{0};
    glm::ivec3 high{0};
    /// Of the image, before smoothing.
    double mean = 0;
    double min = 0;
    double max = 0;
    /// A point that lies in it.
    glm::dvec3 anchor{0};
    /// As in BasinLook.
    std::uint32_t style = 0;
};

struct LabelTable {
    Grid grid;
    /// Region 1 comes first.
    std::vector<LabelRow> rows;

    [[nodiscard]] std::string csv() const;
};

[[nodiscard]] LabelRow rowOf(const RegionSums& sums, double valueScale, const Grid& grid);

struct Segmentation {
    LabelTable table;
    /// The region of each voxel.
    std::vector<Index> voxels;

    /// Unsigned, and 16, 32 or 64 bits wide as the labels need.
    [[nodiscard]] Volume labels() const;
    /// The image in its own type, with zero outside these regions.
    [[nodiscard]] Volume masked(const Volume& image, std::span<const Index> regions) const;
};

struct NamedPoint {
    glm::dvec3 point;
    std::string name;
};
/// To and from the value of the `names` parameter. Reading throws InputError.
[[nodiscard]] std::vector<NamedPoint> namesIn(const std::string& text);
[[nodiscard]] std::string namesText(std::span<const NamedPoint> names);

} // namespace voxloom::segment
