#include "cuda/Primitives.h"

#include "cuda/Launch.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

namespace voxloom::cuda {

void Primitives::exclusiveScan(std::uint32_t* values, std::size_t count) {
    runCub(scratch_, [&](void* scratch, std::size_t& bytes) {
        return cub::DeviceScan::ExclusiveSum(scratch, bytes, values, count, stream());
    });
}

void Primitives::sortDown(const std::uint64_t* keys, const std::uint64_t* values, std::size_t count,
                          std::uint64_t* sortedKeys, std::uint64_t* sortedValues) {
    runCub(scratch_, [&](void* scratch, std::size_t& bytes) {
        return cub::DeviceRadixSort::SortPairsDescending(scratch, bytes, keys, sortedKeys, values, sortedValues,
                                                         static_cast<std::uint32_t>(count), 0, 64, stream());
    });
}

} // namespace voxloom::cuda
