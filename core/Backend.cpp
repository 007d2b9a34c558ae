#include "core/Backend.h"

#include "core/reconstruct/Chain.h"
#include "core/segment/Kernels.h"
#include "core/trace/Kernels.h"
#include "core/track/Kernels.h"

namespace voxloom {

Backend hostBackend() {
    return {makeHostDevice(), track::makeHostKernels(), segment::makeHostKernels(), trace::makeHostKernels(),
            reconstruct::makeHostChain};
}

} // namespace voxloom
