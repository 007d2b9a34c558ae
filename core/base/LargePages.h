#pragma once

#include "core/base/Bytes.h"

namespace voxloom {

/// For a long vector that is read in no order. Large pages spare it most faults and address translations.
template <class T>
struct LargePageAllocator {
    using value_type = T; // NOLINT(readability-identifier-naming)

    [[nodiscard]] T* allocate(std::size_t count) { return static_cast<T*>(allocateZeros(count * sizeof(T))); }
    void deallocate(T* memory, std::size_t /*count*/) noexcept { freeZeros(memory); }
    bool operator==(const LargePageAllocator&) const = default;
};

template <class T>
using LargeVector = std::vector<T, LargePageAllocator<T>>;

} // namespace voxloom
