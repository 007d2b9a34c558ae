#include "core/compute/HostRunner.h"
#include "core/register/Kernels.h"

namespace voxloom::registration {

std::shared_ptr<Kernels> makeHostKernels() {
    return std::make_shared<KernelsOn<HostRunner>>();
}

} // namespace voxloom::registration
