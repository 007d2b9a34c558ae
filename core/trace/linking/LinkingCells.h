#pragma once

#include "core/data/network/Network.h"
#include "core/trace/ImageStatistics.h"

#include <deque>

namespace voxloom::trace {

/// `visit(number)` for each cell that a box of voxels touches. What lies beyond a face counts as the cell there.
template <class Visit>
void forCellsIn(glm::ivec3 low, glm::ivec3 high, glm::ivec3 shape, const Visit& visit) {
    const glm::ivec3 first = glm::clamp(low, glm::ivec3(0), shape - 1) / cellSide;
    const glm::ivec3 last = glm::clamp(high, glm::ivec3(0), shape - 1) / cellSide;
    for (int z = first.z; z <= last.z; ++z) {
        for (int y = first.y; y <= last.y; ++y) {
            for (int x = first.x; x <= last.x; ++x) {
                visit(offsetOf({x, y, z}, cellsOf(shape)));
            }
        }
    }
}

/// Of a network's first so many nodes, those in or near the slices that some cells span. The cells' numbers rise.
[[nodiscard]] std::vector<int> nodesNear(const Network& network, std::size_t count, std::span<const CellLevel> cells,
                                         const Field& field);

/// For the cells with these numbers. `floor` is the least height of a bright voxel, whatever the noise.
[[nodiscard]] std::vector<CellLevel> levelsOf(std::span<const std::uint32_t> numbers, const Field& field,
                                              const ImageStatistics& statistics, float floor);

/// The cells that links can pass: around the peaks that no tube explains, and around ends near another piece.
/// Their numbers rise.
[[nodiscard]] std::vector<CellLevel> cellsToLink(const Network& network, std::span<const glm::ivec3> untracedPeaks,
                                                 const Field& field, const ImageStatistics& statistics, float floor);

/// Those cells in batches of at most so many, which are linked one after another. Each repeats the last eighth of the
/// one before, so that no link is lost between them.
[[nodiscard]] std::deque<std::vector<CellLevel>> inBatches(std::span<const CellLevel> cells, std::size_t most);

} // namespace voxloom::trace
