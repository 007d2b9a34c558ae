// A thread takes a voxel. Features are bound by the memory, and the trees by the latency of their cached loads;
// neighbouring voxels mostly take the same branches.

#include "cuda/classify/CudaKernels.h"

#include "core/classify/KernelsOn.h"
#include "cuda/Runner.cuh"

namespace voxloom::cuda {

std::shared_ptr<classify::Kernels> makeClassifyKernels() {
    return std::make_shared<classify::KernelsOn<Runner>>();
}

} // namespace voxloom::cuda
