#pragma once

#include "core/base/HostDevice.h"

#include <string>
#include <vector>

namespace voxloom {

struct AtlasRegion {
    std::int64_t label = 0;
    /// Empty where no look-up table gives one.
    std::string name;
    glm::dvec3 centre{0};

    [[nodiscard]] std::string title() const { return name.empty() ? std::to_string(label) : name; }
};

/// Over the lines between two regions. All but the first count each line by its weight.
struct EdgeSums {
    double lines = 0;
    double weight = 0;
    double length = 0;
    /// Of the lines that pass through the map at all.
    double mapWeight = 0;
    double map = 0;
};

/// In the order of the choices of "edges".
enum class EdgeMeasure : std::uint8_t { Count, Weights, Length, Map };

/// An edge's place in a triangle that includes the diagonal. Regions are counted from 0, and come in any order.
VOXLOOM_HOST_DEVICE std::size_t edgeNumberOf(std::size_t first, std::size_t second) {
    return first > second ? first * (first + 1) / 2 + second : second * (second + 1) / 2 + first;
}

/// What joins each two regions of an atlas.
struct Connectome {
    /// By rising label.
    std::vector<AtlasRegion> regions;
    std::vector<EdgeSums> edges;
    EdgeMeasure measure = EdgeMeasure::Count;
    /// As in "Mean length, mm".
    std::string title;

    [[nodiscard]] const EdgeSums& between(std::size_t first, std::size_t second) const {
        return edges[edgeNumberOf(first, second)];
    }
    /// Zero where there is no line.
    [[nodiscard]] double valueOf(const EdgeSums& edge) const;
    [[nodiscard]] double lines() const;

    static constexpr std::int64_t highestLabel = 16384;
    [[nodiscard]] bool fitsMatrix() const { return regions.back().label <= highestLabel && regions.front().label > 0; }
    /// The upper triangle, with a row and a column for each label from 1 to the highest, as MRtrix3 writes it. Throws
    /// InputError for labels that no such matrix can hold.
    [[nodiscard]] std::string matrixCsv() const;
    /// A row for each two regions that a line joins.
    [[nodiscard]] std::string edgesCsv() const;
};

} // namespace voxloom
