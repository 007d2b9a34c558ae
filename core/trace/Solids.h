#pragma once

#include "core/base/Volume.h"
#include "core/io/MeshFile.h"
#include "core/trace/Network.h"

// The space that a network's tubes fill.

namespace voxloom::trace {

/// 1 for each voxel whose centre is in a tube or that an axis passes through, and else 0.
[[nodiscard]] Volume maskOf(const Network& network, const Grid& grid);
/// A closed tube with round ends for each branch. They overlap at junctions.
[[nodiscard]] std::vector<io::Mesh> surfacesOf(const Network& network);

} // namespace voxloom::trace
