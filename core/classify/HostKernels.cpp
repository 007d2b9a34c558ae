#include "core/classify/KernelsOn.h"
#include "core/compute/HostRunner.h"

namespace voxloom::classify {

std::shared_ptr<Kernels> makeHostKernels() {
    return std::make_shared<KernelsOn<HostRunner>>();
}

} // namespace voxloom::classify
