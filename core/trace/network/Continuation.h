#pragma once

#include "core/data/network/Network.h"

#include <string>

namespace voxloom {

/// A part of a volume, grown by half at each face through which a network leaves it, as `--within` takes it. Empty if
/// the network leaves it nowhere but at the ends of the whole.
[[nodiscard]] std::string partToContinueIn(const Network& network, const Grid& part, const Grid& whole);

} // namespace voxloom
