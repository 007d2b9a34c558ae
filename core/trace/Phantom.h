#pragma once

#include "core/io/image/VolumeFile.h"

#include <functional>

// Generated tubes, whose axes and radii are known.

namespace voxloom::trace {

struct Tube {
    /// In the world.
    std::vector<glm::dvec3> axis;
    double radius;
};

/// Along `curve(t)` for t from 0 to 1.
[[nodiscard]] Tube tubeAlong(const std::function<glm::dvec3(double)>& curve, double radius, int segments = 200);
[[nodiscard]] Tube straightTube(glm::dvec3 from, glm::dvec3 to, double radius);
[[nodiscard]] double distanceToAxis(const Tube& tube, glm::dvec3 point);
/// A tree that winds and forks within a box from the origin to `corner`, and whose tubes keep clear of each other.
[[nodiscard]] std::vector<Tube> grownTree(glm::dvec3 corner, double trunkRadius, unsigned seed);

/// 8-bit voxels, each `contrast` from a background of 128 by the share of it that the tubes fill, with white noise.
[[nodiscard]] Volume imageOfTubes(const Grid& grid, std::span<const Tube> tubes, double contrast, double noise,
                                  unsigned seed);

/// The demo: a tree of vessels, in voxels of 0.5 × 0.5 × 1 µm.
[[nodiscard]] io::VolumeFile makeVessels();

} // namespace voxloom::trace
