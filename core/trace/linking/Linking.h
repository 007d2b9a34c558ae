#pragma once

#include "core/data/network/Network.h"
#include "core/trace/ImageStatistics.h"

// The cheapest ways through the image, from all traced tubes at once. Where the ways from two pieces meet, those are
// linked; a way that reaches a bright spot far from any tube is a branch that no template fitted, such as a beaded one.
// All is in the tracer's space.

namespace voxloom::trace {

struct LinkingRules {

    /// In voxels: the longest stretch that is not bright, and the shortest new branch.
    float gap = 0;
    float shortestBranch = 0;
};

/// `codes` are the voxels of the cellsToLink(). The new nodes come last, and have the least radius.
void linkPieces(Network& network, std::span<const CellLevel> cells, std::span<const std::uint8_t> codes,
                const Field& field, const LinkingRules& rules);

} // namespace voxloom::trace
