#pragma once

#include "core/data/Volume.h"
#include "core/data/network/Network.h"

// The space that a network's tubes fill.

namespace voxloom {

/// A tube with round ends.
struct Cone {
    glm::dvec3 from{0};
    glm::dvec3 to{0};
    double fromRadius = 0;
    double toRadius = 0;

    /// Below zero inside.
    [[nodiscard]] double beyondWall(glm::dvec3 point) const {
        const double share = shareNearest(from, to, point);
        return glm::distance(point, glm::mix(from, to, share)) - std::lerp(fromRadius, toRadius, share);
    }
};

/// Whether a node is one of the two that only mark the width of a soma of three points.
[[nodiscard]] bool marksWidthOfSoma(const Network& network, int node);
/// Adds the links of a node to those of higher numbers, and its ball if it is a soma or alone.
void addConesOf(const Network& network, int node, std::vector<Cone>& cones);

/// 1 for each voxel whose centre is in a tube, or `withAxes` that an axis passes through; and else 0.
[[nodiscard]] Volume maskOf(const Network& network, const Grid& grid, bool withAxes = true);

} // namespace voxloom
