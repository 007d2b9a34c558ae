#pragma once

#include "core/segment/relief/Octave.h"

#include <optional>

namespace voxloom::segment {

/// The brightest slice of a thin sheet that lies over the whole field, as a coverslip's glare does. A layer of tissue
/// is none, as it has detail of its own.
[[nodiscard]] std::optional<int> glaringSliceOf(Device& device, Kernels& kernels, const Sampler& sampler,
                                                const Grid& grid, double diameter);

} // namespace voxloom::segment
