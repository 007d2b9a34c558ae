#pragma once

#include "core/track/Kernels.h"
#include "core/track/lines/LineKernels.h"
#include "cuda/Runtime.h"

namespace voxloom::cuda {

[[nodiscard]] std::shared_ptr<track::Kernels> makeTrackKernels(const std::shared_ptr<Device>& device);
[[nodiscard]] std::unique_ptr<track::Batch> makeTrackBatch(const std::shared_ptr<Device>& device);

/// Whether this build has code that runs on the GPU.
[[nodiscard]] cudaError_t tryKernel();

[[nodiscard]] std::shared_ptr<track::LineKernels> makeLineKernels();

} // namespace voxloom::cuda
