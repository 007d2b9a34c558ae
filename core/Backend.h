#pragma once

#include "core/base/Device.h"

namespace voxloom {

namespace track {
class Kernels;
}
namespace segment {
class Kernels;
}
namespace trace {
class Kernels;
}

/// A device, with each engine's kernels for it.
struct Backend {
    std::shared_ptr<Device> device;
    std::shared_ptr<track::Kernels> track;
    std::shared_ptr<segment::Kernels> segment;
    std::shared_ptr<trace::Kernels> trace;
};

[[nodiscard]] Backend hostBackend();

} // namespace voxloom
