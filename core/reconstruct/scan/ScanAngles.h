#pragma once

#include "core/base/Parameters.h"
#include "core/io/projections/ProjectionFile.h"
#include "core/reconstruct/scan/Slab.h"

// Where a scan's angles come from. They are in radians. Each function throws Question where it cannot tell them.
namespace voxloom::reconstruct {

/// As they are listed in the file that "angles" names, or else in the scan's own; empty for a range or for none.
[[nodiscard]] std::vector<double> listedAngles(const io::ProjectionFile& file, const Parameters& recipe);
/// From that list or from a range; empty if there is neither.
[[nodiscard]] std::vector<double> givenAngles(const Path& path, const io::ProjectionFile& file,
                                              std::vector<double> listed, const Parameters& recipe,
                                              std::vector<Note>& notes);
/// From the turn that the corrected rows show.
[[nodiscard]] std::vector<double> anglesShown(const Path& path, const io::ProjectionFile& file, const Slab& sample,
                                              std::span<const double> shifts, std::vector<Note>& notes);

} // namespace voxloom::reconstruct
