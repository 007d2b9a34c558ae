#pragma once

#include "core/segment/Kernels.h"

namespace voxloom::cuda {

[[nodiscard]] std::shared_ptr<segment::Kernels> makeSegmentKernels(const std::shared_ptr<Device>& device);

} // namespace voxloom::cuda
