#pragma once

#include "core/data/network/Network.h"

namespace voxloom::trace {

/// Parts the fibres at each junction, or pair of close junctions, whose four arms form two straight lines.
void separateCrossings(Network& network);

} // namespace voxloom::trace
