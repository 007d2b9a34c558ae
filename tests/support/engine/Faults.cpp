#include "tests/support/engine/Faults.h"

#ifdef VOXLOOM_HAS_CUDA
#include <cuda_runtime_api.h>

#include <tuple>
#endif

namespace voxloom::test {

void failNextLaunch() {
#ifdef VOXLOOM_HAS_CUDA
    std::ignore = cudaSetDevice(-1);
#endif
}

} // namespace voxloom::test
