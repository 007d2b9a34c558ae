// A thread takes a few voxels along z. The median is bound by its comparisons, tubeness by its rotations, and the
// others by the memory.

#include "cuda/filter/CudaKernels.h"

#include "core/filter/KernelsOn.h"
#include "cuda/Runner.cuh"

namespace voxloom::cuda {

std::shared_ptr<filter::Kernels> makeFilterKernels() {
    return std::make_shared<filter::KernelsOn<Runner>>();
}

} // namespace voxloom::cuda
