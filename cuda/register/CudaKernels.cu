// A thread makes the histogram of one part of the samples under one transform, and then a thread sums each cell. There
// are few threads, so it is bound by the latency of their reads.

#include "cuda/register/CudaKernels.h"

#include "cuda/Runner.cuh"

namespace voxloom::cuda {

std::shared_ptr<registration::Kernels> makeRegistrationKernels() {
    return std::make_shared<registration::KernelsOn<Runner>>();
}

} // namespace voxloom::cuda
