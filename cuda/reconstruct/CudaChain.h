#pragma once

#include "core/reconstruct/Chain.h"

namespace voxloom::cuda {

[[nodiscard]] std::unique_ptr<reconstruct::Chain> makeChain(const std::shared_ptr<Device>& device);

} // namespace voxloom::cuda
