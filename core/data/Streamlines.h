#pragma once

#include "core/base/DataType.h"
#include "core/base/Grid.h"

#include <map>
#include <string>
#include <vector>

namespace voxloom {

/// Values attached to points, lines or a group, in the type that their file stores.
struct Attribute {
    DataType type = DataType::Float32;
    int components = 1;
    std::vector<std::byte> bytes;

    [[nodiscard]] std::size_t rowBytes() const { return components * sizeOf(type); }
    [[nodiscard]] double at(std::size_t row, int component = 0) const {
        return elementOf(bytes.data(), type, row * components + component);
    }
    bool operator==(const Attribute&) const = default;
};
using Attributes = std::map<std::string, Attribute>;

struct LineGroup {
    std::vector<std::uint64_t> lines;
    Attributes data;
    bool operator==(const LineGroup&) const = default;
};

/// Lines in RAS world space, packed one after another.
struct Streamlines {
    std::vector<glm::vec3> points;
    /// Line i has the points from offsets[i] up to offsets[i + 1].
    std::vector<std::uint64_t> offsets{0};
    Attributes perPoint;
    Attributes perLine;
    std::map<std::string, LineGroup> groups;
    /// The image that the lines belong to, where the file names one.
    std::optional<Grid> reference;
    /// For a profile that is anchored: how far along each line its anchor lies, and how far apart the nodes are.
    std::vector<float> anchors;
    double nodeSpacing = 0;

    [[nodiscard]] std::size_t count() const { return offsets.size() - 1; }
    [[nodiscard]] std::span<const glm::vec3> line(std::size_t number) const {
        return std::span(points).subspan(offsets[number], offsets[number + 1] - offsets[number]);
    }
    void endLine() { offsets.push_back(points.size()); }
    /// The chosen lines, given in rising order, with their data and groups.
    [[nodiscard]] Streamlines subset(std::span<const std::uint64_t> lines) const;
    /// One for each line, from the per-line data that holds them; or nothing.
    [[nodiscard]] std::vector<float> weights() const;
    void setWeights(std::span<const float> values);
    /// As per-line data, and for the first hundred as groups. They are numbered from 1.
    void setClusters(std::span<const std::uint32_t> clusters);
    /// The reference, or else a grid of whole millimetres around the lines.
    [[nodiscard]] Grid grid() const;
};

[[nodiscard]] inline std::size_t footprint(const Streamlines& lines) {
    return lines.points.size() * sizeof(glm::vec3);
}
[[nodiscard]] double lengthOf(std::span<const glm::vec3> line);
/// Fills `points` with places on a line, a spacing apart from `start` along it. Those beyond its ends are NaN.
void placeAlong(std::span<const glm::vec3> line, double start, double spacing, std::span<glm::vec3> points);
/// From its first point to its last.
void spreadEvenly(std::span<const glm::vec3> line, std::span<glm::vec3> points);
[[nodiscard]] double meanLengthOf(const Streamlines& lines);

} // namespace voxloom
