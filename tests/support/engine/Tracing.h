#pragma once

#include "core/io/mesh/MeshFile.h"
#include "core/trace/network/Proofreading.h"
#include "tests/support/engine/Engine.h"

namespace voxloom::test {

/// With its edits made. With neither seeds nor edits, of the whole volume.
[[nodiscard]] trace::Tracing traceOn(Engine& engine, const Volume& volume, const std::vector<glm::dvec3>& seeds = {},
                                     const Settings& settings = {});
/// The share of the first network's length that lies within a distance of the second's axes.
[[nodiscard]] double shareNear(const Network& first, const Network& second, double distance);
[[nodiscard]] std::ptrdiff_t endsOf(const Network& network);
/// Only a closed surface that faces outwards gives its volume.
[[nodiscard]] double volumeWithin(const io::Mesh& mesh);

} // namespace voxloom::test
