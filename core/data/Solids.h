#pragma once

#include "core/data/Network.h"
#include "core/data/Volume.h"
#include "core/io/mesh/MeshFile.h"

// The space that a network's tubes fill.

namespace voxloom {

/// 1 for each voxel whose centre is in a tube or that an axis passes through, and else 0.
[[nodiscard]] Volume maskOf(const Network& network, const Grid& grid);
/// A closed tube with round ends for each branch. They overlap at junctions.
[[nodiscard]] std::vector<io::Mesh> surfacesOf(const Network& network);

} // namespace voxloom
