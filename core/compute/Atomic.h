#pragma once

#include "core/base/HostDevice.h"

#include <atomic>
#include <bit>

// Memory that the items of one parallel step have in common. Nothing is ordered but by the end of the step.

namespace voxloom {

#ifdef __CUDA_ARCH__
#define VOXLOOM_EITHER(onDevice, onHost) onDevice
#else
#define VOXLOOM_EITHER(onDevice, onHost) onHost
#endif

namespace shared {

/// CUDA's atomics take unsigned long long, which std::uint64_t is not.
template <class T>
VOXLOOM_HOST_DEVICE auto* addressOf(T& place) {
    return reinterpret_cast<std::conditional_t<std::is_same_v<T, std::uint64_t>, unsigned long long, T>*>(&place);
}

/// The value that it has, or one that it had earlier in the step.
template <class T>
VOXLOOM_HOST_DEVICE T load(T& place) {
    return VOXLOOM_EITHER(place, std::atomic_ref(place).load(std::memory_order_relaxed));
}

template <class T>
VOXLOOM_HOST_DEVICE void store(T& place, T value) {
    VOXLOOM_EITHER(place = value, std::atomic_ref(place).store(value, std::memory_order_relaxed));
}

// These return what was there before.

template <class T>
VOXLOOM_HOST_DEVICE T add(T& place, T value) {
    return VOXLOOM_EITHER(atomicAdd(addressOf(place), value),
                          std::atomic_ref(place).fetch_add(value, std::memory_order_relaxed));
}

VOXLOOM_HOST_DEVICE std::uint32_t setBits(std::uint32_t& place, std::uint32_t bits) {
    return VOXLOOM_EITHER(atomicOr(&place, bits), std::atomic_ref(place).fetch_or(bits, std::memory_order_relaxed));
}

VOXLOOM_HOST_DEVICE std::uint32_t clearBits(std::uint32_t& place, std::uint32_t bits) {
    return VOXLOOM_EITHER(atomicAnd(&place, ~bits), std::atomic_ref(place).fetch_and(~bits, std::memory_order_relaxed));
}

template <class T>
VOXLOOM_HOST_DEVICE T replace(T& place, T expected, T value) {
    return VOXLOOM_EITHER(
        atomicCAS(addressOf(place), expected, value),
        (std::atomic_ref(place).compare_exchange_strong(expected, value, std::memory_order_relaxed), expected));
}

template <class T>
VOXLOOM_HOST_DEVICE void raise(T& place, T value) {
    for (T seen = load(place); seen < value;) {
        seen = VOXLOOM_EITHER((atomicMax(addressOf(place), value), value), replace(place, seen, value));
    }
}

template <class T>
VOXLOOM_HOST_DEVICE void lower(T& place, T value) {
    for (T seen = load(place); seen > value;) {
        seen = VOXLOOM_EITHER((atomicMin(addressOf(place), value), value), replace(place, seen, value));
    }
}

} // namespace shared

VOXLOOM_HOST_DEVICE std::uint32_t countBits(std::uint32_t bits) {
    return VOXLOOM_EITHER(__popc(bits), std::popcount(bits));
}

// Of bits that are not all zero.
VOXLOOM_HOST_DEVICE int lowestBit(std::uint32_t bits) {
    return VOXLOOM_EITHER(__ffs(bits) - 1, std::countr_zero(bits));
}
VOXLOOM_HOST_DEVICE int highestBit(std::uint32_t bits) {
    return 31 - VOXLOOM_EITHER(__clz(bits), std::countl_zero(bits));
}

VOXLOOM_HOST_DEVICE std::uint32_t bitsOf(float value) {
    return VOXLOOM_EITHER(__float_as_uint(value), std::bit_cast<std::uint32_t>(value));
}
VOXLOOM_HOST_DEVICE float floatWithBits(std::uint32_t bits) {
    return VOXLOOM_EITHER(__uint_as_float(bits), std::bit_cast<float>(bits));
}

/// A whole number that sorts as the float does.
VOXLOOM_HOST_DEVICE std::uint32_t orderOf(float value) {
    // Adding zero turns -0 into 0.
    const std::uint32_t bits = bitsOf(value + 0.0F);
    return (bits >> 31U) != 0 ? ~bits : bits | 0x80000000U;
}
VOXLOOM_HOST_DEVICE float floatOfOrder(std::uint32_t order) {
    return floatWithBits((order >> 31U) != 0 ? order & 0x7FFFFFFFU : ~order);
}

/// Sorts by the value, and then by the number.
VOXLOOM_HOST_DEVICE std::uint64_t keyOf(float value, std::uint32_t number) {
    return std::uint64_t{orderOf(value)} << 32U | number;
}
VOXLOOM_HOST_DEVICE float valueInKey(std::uint64_t key) {
    return floatOfOrder(static_cast<std::uint32_t>(key >> 32U));
}
VOXLOOM_HOST_DEVICE std::uint32_t numberInKey(std::uint64_t key) {
    return static_cast<std::uint32_t>(key);
}

} // namespace voxloom
