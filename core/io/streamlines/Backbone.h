#pragma once

#include "core/base/Error.h"
#include "core/data/Streamlines.h"

namespace voxloom::io {

/// Whether the name is that of a PDB or mmCIF file.
[[nodiscard]] bool isAtomicModelFile(const Path& path);

/// In Å, a smooth line for each unbroken stretch of a chain in the first model: through the alpha carbons of a protein,
/// and the phosphorus atoms of a nucleic acid.
[[nodiscard]] Streamlines readBackbone(const Path& path);

} // namespace voxloom::io
