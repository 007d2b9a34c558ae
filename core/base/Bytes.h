#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace voxloom {

/// Zeros, whose pages the system provides only as they are first written. Throws std::bad_alloc.
[[nodiscard]] void* allocateZeros(std::size_t bytes);
void freeZeros(void* memory) noexcept;
[[nodiscard]] bool isAllZeros(std::span<const std::byte> bytes);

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

/// Lets a vector grow without a pass over its new elements, so that many threads can be the first to touch them.
template <class T>
struct ZeroAllocator : LargePageAllocator<T> {
    void construct(T* /*element*/) noexcept {}
};

/// Bytes that are added by `resize` are zero, unless it has been longer before.
using Bytes = std::vector<std::byte, ZeroAllocator<std::byte>>;

} // namespace voxloom
