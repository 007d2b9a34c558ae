#pragma once

#include "core/base/Atomic.h"
#include "core/base/Device.h"

namespace voxloom::cuda {

/// HostRunner's scan and sort, by CUB, whose headers are slow to compile.
class Primitives {
public:
    explicit Primitives(Device& device) : scratch_(device) {}

    void sumBefore(std::uint32_t* values, std::size_t count);
    void sortDown(const Wide* keys, const Wide* values, std::size_t count, Wide* sortedKeys, Wide* sortedValues);

private:
    DeviceArray<std::byte> scratch_;
};

} // namespace voxloom::cuda
