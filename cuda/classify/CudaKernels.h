#pragma once

#include "core/classify/Kernels.h"

namespace voxloom::cuda {

[[nodiscard]] std::shared_ptr<classify::Kernels> makeClassifyKernels();

} // namespace voxloom::cuda
