#pragma once

#include "core/reconstruct/scan/Projections.h"

namespace voxloom::reconstruct {

/// How far each image of a tilt series has moved, in pixels, from the one that is tilted least. Each is stretched to
/// its neighbour's tilt and correlated with that, after Guckenberger (Ultramicroscopy 9, 1982).
[[nodiscard]] std::vector<glm::dvec2> movesOfImages(const Projections& scan, const Progress& progress);

} // namespace voxloom::reconstruct
