#pragma once

#include "core/scene/Scene.h"

namespace voxloom {

/// The number for a stroke of object marker that starts here: that of the marker under it, or else a new one.
[[nodiscard]] double markerNumberAt(const Layer& segments, glm::dvec3 point);
/// Adds balls of marker along the way from one point to another.
void paintMarker(Layer& segments, glm::dvec3 from, glm::dvec3 to, double radius, double number);
/// Takes away the balls that this one touches.
void eraseMarkers(Layer& segments, glm::dvec3 centre, double radius);

} // namespace voxloom
