#pragma once

#include "core/base/Parameters.h"
#include "core/data/network/Network.h"
#include "core/trace/ImageStatistics.h"

#include <functional>

// From the user's settings and units to the tracer's.

namespace voxloom::trace {

/// A step's candidates lie far apart in a tube that is thicker than this.
inline constexpr float thickRadius = 4;

/// The rules that traceParameters() give, with no image yet. Throws InputError for radii that cannot be.
[[nodiscard]] Field fieldOf(const Grid& grid, const ImageStatistics& statistics, const Parameters& parameters);
/// A voxel's sides in the tracer's space, and the length of its unit. A single slice's thickness counts for neither.
[[nodiscard]] glm::dvec3 sidesOf(const Grid& grid);
[[nodiscard]] double unitOf(const Grid& grid);
/// A length parameter in the tracer's space.
[[nodiscard]] float lengthOf(const Parameters& parameters, std::string_view name, const Grid& grid);
/// What the noise floor is multiplied by, for a sample of tubes with this share of the statistics' contrast, or zero
/// for no sample. The sample counts only where the two differ much, and takes over by degrees.
[[nodiscard]] float floorFactorFor(float contrast, bool isFlat);

/// From the tracer's space to the world.
[[nodiscard]] glm::dmat4 tracerToWorld(const Grid& grid);
/// A way between two nodes that is no longer than this is only another side of the same tube.
[[nodiscard]] inline double shortestLoop(const Network& network, int first, int second) {
    return 4 * (network.nodes[first].radius + network.nodes[second].radius) + 12;
}
/// What is too short to be real is so in voxels, as they limit what can be seen.
void inVoxels(Network& network, const Field& field, const std::function<void()>& work);

} // namespace voxloom::trace
