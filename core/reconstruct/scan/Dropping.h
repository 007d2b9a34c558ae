#pragma once

#include "core/base/Parameters.h"
#include "core/reconstruct/scan/Fields.h"

namespace voxloom::reconstruct {

/// Which projections are kept, as FrameKind::Projection. The others are those that "drop" names; or by default those
/// whose mean is far from that of the ones around them, as when the beam was lost.
[[nodiscard]] std::vector<FrameKind> framesToKeep(const Path& path, const Slab& sample, std::span<const double> angles,
                                                  const Parameters& recipe, std::vector<Note>& notes);

} // namespace voxloom::reconstruct
