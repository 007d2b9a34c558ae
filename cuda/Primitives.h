#pragma once

#include "core/compute/Atomic.h"
#include "core/compute/Device.h"

namespace voxloom::cuda {

/// HostRunner's scan and sort, by CUB, whose headers are slow to compile.
class Primitives {
public:
    explicit Primitives(Device& device) : scratch_(device) {}

    void exclusiveScan(std::uint32_t* values, std::size_t count);
    void sortDown(const std::uint64_t* keys, const std::uint64_t* values, std::size_t count, std::uint64_t* sortedKeys,
                  std::uint64_t* sortedValues);

private:
    DeviceArray<std::byte> scratch_;
};

} // namespace voxloom::cuda
