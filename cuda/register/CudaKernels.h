#pragma once

#include "core/register/Kernels.h"

namespace voxloom::cuda {

[[nodiscard]] std::shared_ptr<registration::Kernels> makeRegistrationKernels();

} // namespace voxloom::cuda
