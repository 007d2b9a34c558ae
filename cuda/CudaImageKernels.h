#pragma once

#include "core/compute/ImageKernels.h"

namespace voxloom::cuda {

[[nodiscard]] std::shared_ptr<ImageKernels> makeImageKernels(const std::shared_ptr<Device>& device);

} // namespace voxloom::cuda
