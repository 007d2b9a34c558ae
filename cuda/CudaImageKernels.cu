// A thread takes a few voxels along z. The speed is that of the memory.

#include "cuda/CudaImageKernels.h"

#include "core/compute/ImageKernelsOn.h"
#include "cuda/Runner.cuh"

namespace voxloom::cuda {

std::shared_ptr<ImageKernels> makeImageKernels(const std::shared_ptr<Device>& device) {
    return std::make_shared<ImageKernelsOn<Runner>>(device);
}

} // namespace voxloom::cuda
