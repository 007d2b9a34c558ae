#pragma once

#include "core/compute/Device.h"

namespace voxloom {

namespace filter {
class Kernels;
}
namespace classify {
class Kernels;
}
namespace registration {
class Kernels;
}
namespace track {
class Kernels;
class LineKernels;
} // namespace track
namespace segment {
class Kernels;
}
namespace trace {
class Kernels;
}
namespace reconstruct {
class Chain;
}

class ImageKernels;

/// A device, with each engine's kernels for it. Kernels keep scratch memory, so one thread at a time uses them.
struct Backend {
    /// The same device, with kernels for another thread.
    [[nodiscard]] Backend another() const { return on(device); }

    std::shared_ptr<Device> device;
    Backend (*on)(const std::shared_ptr<Device>&) = nullptr;
    std::shared_ptr<ImageKernels> images;
    std::shared_ptr<filter::Kernels> filter;
    std::shared_ptr<classify::Kernels> classify;
    std::shared_ptr<track::Kernels> track;
    std::shared_ptr<track::LineKernels> lines;
    std::shared_ptr<registration::Kernels> registration;
    std::shared_ptr<segment::Kernels> segment;
    std::shared_ptr<trace::Kernels> trace;
    /// Each thread that reconstructs needs one of its own.
    std::unique_ptr<reconstruct::Chain> (*makeChain)(const std::shared_ptr<Device>&) = nullptr;
};

[[nodiscard]] Backend hostBackend();

} // namespace voxloom
