#pragma once

#include "core/base/Grid.h"
#include "core/base/Parameters.h"

// How the slices are turned. Their axes are a rotation, whose columns lie across the sagittal, the coronal and the
// axial slice.

namespace voxloom {

struct Scene;

/// From the settings of the views.
[[nodiscard]] glm::dmat3 sliceAxesOf(const Parameters& view);
void turnSlices(Parameters& view, const glm::dmat3& axes);
/// The least turn of the world's axes that lays the slices along a grid's.
[[nodiscard]] glm::dmat3 ownAxesOf(const Grid& grid);

/// Of the line that was picked.
[[nodiscard]] double pathLengthOf(const Parameters& view);
/// The percentage of that length at which the line is nearest to a point.
[[nodiscard]] double shareOfPathNear(const Parameters& view, glm::dvec3 point);
/// Takes the crosshair to the setting `along`, and turns the slices as little as brings the axial one across the line.
void followPath(Scene& scene);

} // namespace voxloom
