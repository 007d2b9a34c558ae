#include "core/Backend.h"

#include "core/track/Kernels.h"

namespace voxloom {

Backend hostBackend() {
    return {makeHostDevice(), track::makeHostKernels()};
}

} // namespace voxloom
