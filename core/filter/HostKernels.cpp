#include "core/compute/HostRunner.h"
#include "core/filter/KernelsOn.h"

namespace voxloom::filter {

std::shared_ptr<Kernels> makeHostKernels() {
    return std::make_shared<KernelsOn<HostRunner>>();
}

} // namespace voxloom::filter
