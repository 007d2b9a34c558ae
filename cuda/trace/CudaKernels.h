#pragma once

#include "core/trace/Kernels.h"

namespace voxloom::cuda {

[[nodiscard]] std::shared_ptr<trace::Kernels> makeTraceKernels(const std::shared_ptr<Device>& device);

} // namespace voxloom::cuda
