#pragma once

#include "core/data/network/Network.h"
#include "core/io/mesh/MeshFile.h"

namespace voxloom {

/// One closed manifold around each piece. Throws InputError if no radius is known, or for over 200 million triangles.
[[nodiscard]] std::vector<io::Mesh> surfacesOf(const Network& network, const Progress& progress = ignoreProgress);

} // namespace voxloom
