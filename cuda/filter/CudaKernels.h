#pragma once

#include "core/filter/Kernels.h"

namespace voxloom::cuda {

[[nodiscard]] std::shared_ptr<filter::Kernels> makeFilterKernels();

} // namespace voxloom::cuda
