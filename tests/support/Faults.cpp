#include "tests/support/Faults.h"

#include "core/reconstruct/Chain.h"

#ifdef VOXLOOM_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

#include <bit>

namespace voxloom::test {

void failNextLaunch() {
#ifdef VOXLOOM_HAS_CUDA
    std::ignore = cudaSetDevice(-1);
#endif
}

void faultGpu(const Backend& backend) {
    const ImageView nowhere{.voxels = std::bit_cast<const float*>(std::uintptr_t{256}), .shape = {8, 8, 8}};
    std::ignore = backend.makeChain(backend.device)->copyToHost(nowhere, {.shape = nowhere.shape});
}

} // namespace voxloom::test
