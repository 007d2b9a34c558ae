// A thread takes a line, or a fixel. The weights' rounds are bound by their scattered reads and atomic sums, two of
// each for every visit. No arithmetic is fused, so that counting a line's visits and listing them round alike.

#include "cuda/track/CudaKernels.h"

#include "core/track/lines/LineKernelsOn.h"
#include "cuda/Runner.cuh"

namespace voxloom::cuda {

std::shared_ptr<track::LineKernels> makeLineKernels() {
    return std::make_shared<track::LineKernelsOn<Runner>>();
}

} // namespace voxloom::cuda
