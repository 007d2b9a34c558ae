#pragma once

#include "core/trace/Tracing.h"

#include <array>

// Hand edits of a network. They are kept as points in the world, as nodes change under a slider.

namespace voxloom::trace {

struct Edit {
    enum Kind : std::uint8_t { Between, Join, Cut, Delete, Root, Move, Radius, Type } kind = Cut;
    glm::dvec3 first{0};
    /// Only for the kinds with two points.
    glm::dvec3 second{0};
    /// The tube's direction at each point when the edit was made, so that it is not taken for another; or zero.
    std::array<glm::dvec3, 2> along{};
    /// What a deletion removed when it was made, so that it never removes far more; or zero.
    double length = 0;
    /// The radius or the type that it sets.
    double value = 0;

    [[nodiscard]] bool hasTwoPoints() const { return kind <= Join || kind == Move; }
    [[nodiscard]] bool hasValue() const { return kind >= Radius; }
    bool operator==(const Edit&) const = default;
};

/// As the parameter "edits" has them. Throws InputError for text of another form.
[[nodiscard]] std::vector<Edit> parseEdits(const std::string& text);
[[nodiscard]] std::string editsText(std::span<const Edit> edits);

/// The nodes along a tube from one point to another, in the world and not yet linked.
using WayFinder = std::function<std::vector<Node>(glm::dvec3 from, glm::dvec3 to)>;
/// Follows the brightest way, however faint, and then fits the template along it.
[[nodiscard]] std::vector<Node> traceBetween(const Backend& backend, const Field& field, const Grid& grid,
                                             glm::dvec3 from, glm::dvec3 to);

/// The parameter "edits" after the world is transformed.
[[nodiscard]] Value transformedEdits(const Value& edits, const glm::dmat4& matrix);
/// The edit that clicks near some tubes mean, with its points on their axes and what tells those tubes from others.
[[nodiscard]] Edit anchored(Edit edit, const Network& network, double voxel);

/// How far beyond a tube's wall, in voxels, a click still means that tube.
inline constexpr double editMargin = 4;

/// Makes the edits in order, and returns a note on each that no longer finds its tube. `voxel` is a voxel's sides.
std::vector<Note> proofread(Network& network, std::span<const Edit> edits, glm::dvec3 voxel, const WayFinder& findWay);

} // namespace voxloom::trace
