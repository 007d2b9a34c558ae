#pragma once

#include "core/pipeline/Result.h"

namespace voxloom::trace {

/// The weakest place of each loop, the free ends that lie near another piece, and the stretches that no template
/// fitted; the worst first. `voxel` is a voxel's shortest side.
[[nodiscard]] std::vector<Doubt> doubtsOf(const Network& network, const std::vector<Branch>& branches, double voxel,
                                          double greatestCost);

} // namespace voxloom::trace
