#include "core/compute/HostRunner.h"
#include "core/track/lines/LineKernelsOn.h"

namespace voxloom::track {

std::shared_ptr<LineKernels> makeHostLineKernels() {
    return std::make_shared<LineKernelsOn<HostRunner>>();
}

} // namespace voxloom::track
