#pragma once

#include "core/data/Connectome.h"
#include "core/data/DeviceData.h"

namespace voxloom::track {

/// A ball at each region's centre, and a tube for each of the strongest edges, whose thickness and colour show its
/// value as a share of `highest`, which is set to theirs.
[[nodiscard]] std::vector<Capsule> graphOf(const Connectome& connectome, std::size_t mostEdges, double& highest);

} // namespace voxloom::track
