#pragma once

#include "core/base/Error.h"

#include <map>

namespace voxloom::io {

/// The names of labels, from rows that start with a label's number and have its name as their first word that is no
/// number: as FreeSurfer, ITK-SNAP, 3D Slicer and BIDS write them. Throws InputError if it names none.
[[nodiscard]] std::map<std::int64_t, std::string> readLabelNames(const Path& path);

} // namespace voxloom::io
