#include "core/Backend.h"

#include "core/classify/Kernels.h"
#include "core/compute/HostRunner.h"
#include "core/compute/ImageKernelsOn.h"
#include "core/filter/Kernels.h"
#include "core/reconstruct/Chain.h"
#include "core/register/Kernels.h"
#include "core/segment/Kernels.h"
#include "core/trace/Kernels.h"
#include "core/track/Kernels.h"
#include "core/track/lines/LineKernels.h"

namespace voxloom {

namespace {

Backend hostKernelsOn(const std::shared_ptr<Device>& device) {
    return {device,
            hostKernelsOn,
            std::make_shared<ImageKernelsOn<HostRunner>>(device),
            filter::makeHostKernels(),
            classify::makeHostKernels(),
            track::makeHostKernels(),
            track::makeHostLineKernels(),
            registration::makeHostKernels(),
            segment::makeHostKernels(),
            trace::makeHostKernels(),
            reconstruct::makeHostChain};
}

} // namespace

Backend hostBackend() {
    return hostKernelsOn(makeHostDevice());
}

} // namespace voxloom
