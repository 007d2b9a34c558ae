#pragma once

#include "core/data/Network.h"
#include "core/trace/ImageStatistics.h"

namespace voxloom::trace {

[[nodiscard]] std::vector<int> pieceNumbersOf(const Network& network);
/// For a place in the tracer's space; within the volume.
[[nodiscard]] glm::ivec3 voxelNearest(glm::dvec3 place, const Field& field);

/// The cells that links can pass: around the peaks that no tube explains, and around ends near another piece. `floor`
/// is the least height of a bright voxel, whatever the noise.
[[nodiscard]] std::vector<CellLevel> cellsToLink(const Network& network, std::span<const glm::ivec3> untracedPeaks,
                                                 const Field& field, const ImageStatistics& statistics, float floor);

} // namespace voxloom::trace
