#pragma once

#include "core/data/Volume.h"

#include <functional>

// All of the GPU's memory that CUDA allocates comes from here. Allocating and freeing a volume takes longer than most
// kernels do, so what is freed may be kept for a request of the same kind and size. The contents are undefined.

namespace voxloom::cuda {

using Allocation = std::unique_ptr<void, std::function<void(void*)>>;

[[nodiscard]] Allocation allocateBytes(std::size_t bytes);
/// A cudaArray with one channel.
[[nodiscard]] Allocation allocateArray(glm::ivec3 shape, DataType type, unsigned flags);

/// The most that is kept; at first nothing.
void limitPool(std::size_t bytes);
[[nodiscard]] std::size_t pooledBytes();

} // namespace voxloom::cuda
