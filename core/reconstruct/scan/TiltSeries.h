#pragma once

#include "core/reconstruct/scan/Slab.h"

#include <span>
#include <string>

namespace voxloom::reconstruct {

/// Whether a few whole images show a sample that tilts about an axis along their rows.
[[nodiscard]] bool tiltsAboutRows(const Slab& overview);

/// Why a tilt series is clearly not aligned with its axis along the columns, as in "its images jump about"; or nothing.
/// `overview` has a few whole images, and `sample` a few rows of all.
[[nodiscard]] std::string faultOfTiltSeries(bool isRawByHeader, const Slab& overview, const Slab& sample,
                                            std::span<const double> angles);

/// Whether images at neighbouring angles are clearly less alike than others are, as when only one of the two is sorted.
[[nodiscard]] bool isOutOfOrder(const Slab& sample, std::span<const double> angles);

} // namespace voxloom::reconstruct
