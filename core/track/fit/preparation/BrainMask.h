#pragma once

#include "core/data/Volume.h"
#include "core/image/Shells.h"

namespace voxloom::track {

/// One for each voxel that is bright in some shell's mean image once the coil's uneven signal is divided out, smoothed,
/// without small islands or holes. A scan with no dark background is inside everywhere.
[[nodiscard]] std::vector<std::uint8_t> brainMask(const Volume& scan, const Shells& shells);

} // namespace voxloom::track
