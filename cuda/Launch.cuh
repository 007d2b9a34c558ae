#pragma once

#include "cuda/Runtime.h"

namespace voxloom::cuda {

/// `Size` consecutive lanes of a warp, with the interface of SoloTeam.
template <int Size>
struct LaneTeam {
    static_assert(32 % Size == 0);
    static constexpr int size = Size;
    float* scratch;
    unsigned lanes;

    /// The launch gives each team `scratchFloats` of shared memory.
    __device__ explicit LaneTeam(int scratchFloats) {
        extern __shared__ __align__(16) float shared[];
        scratch = shared + threadIdx.x / Size * scratchFloats;
        lanes = 0xFFFFFFFFU >> (32 - Size) << (threadIdx.x % 32 / Size * Size);
    }

    /// The team's number in the grid, and the number of teams there.
    __device__ static std::size_t number() {
        return (static_cast<std::size_t>(blockIdx.x) * blockDim.x + threadIdx.x) / Size;
    }
    __device__ static std::size_t total() { return static_cast<std::size_t>(gridDim.x) * blockDim.x / Size; }

    __device__ static int rank() { return static_cast<int>(threadIdx.x % Size); }
    __device__ void sync() const {
        if constexpr (Size > 1) {
            __syncwarp(lanes);
        }
    }
    __device__ int firstLane(bool vote) const {
        if constexpr (Size > 1) {
            const unsigned votes = __ballot_sync(lanes, vote) & lanes;
            return votes == 0 ? -1 : (__ffs(static_cast<int>(votes)) - 1) & (Size - 1);
        } else {
            return vote ? 0 : -1;
        }
    }
    template <class T>
    __device__ T from(int lane, T value) const {
        return Size > 1 ? __shfl_sync(lanes, value, lane, Size) : value;
    }
    __device__ float max(float value) const {
        for (int distance = Size / 2; distance > 0; distance /= 2) {
            value = fmaxf(value, __shfl_xor_sync(lanes, value, distance));
        }
        return value;
    }
    __device__ float sum(float value) const {
        for (int distance = Size / 2; distance > 0; distance /= 2) {
            value += __shfl_xor_sync(lanes, value, distance);
        }
        return value;
    }
};

inline constexpr int blockThreads = 128;

/// Runs a kernel whose teams of `lanes` loop over `items`, with no more blocks than the GPU holds at once. Its first
/// argument is the scratch of each team, in floats.
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(int, Parameters...), int lanes, std::size_t items, std::size_t scratchBytes,
            const Arguments&... arguments) {
    if (items == 0) {
        return;
    }
    // An odd number of 16-byte words puts the teams of a warp on different banks.
    const int scratchFloats = scratchBytes == 0 ? 0 : static_cast<int>(((scratchBytes + 15) / 16 | 1U) * 4);
    const std::size_t sharedBytes = blockThreads / lanes * scratchFloats * sizeof(float);
    if (sharedBytes > 48 * 1024) {
        check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(sharedBytes)),
              "reserving shared memory");
    }
    int processors = 0;
    int resident = 0;
    check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0), "sizing a launch");
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, blockThreads, sharedBytes),
          "sizing a launch");
    const auto blocks =
        std::min<std::size_t>((items * lanes - 1) / blockThreads + 1, std::max(processors * resident, 1));
    kernel<<<static_cast<unsigned>(blocks), blockThreads, sharedBytes, stream()>>>(scratchFloats, arguments...);
    check(cudaGetLastError(), "launching a kernel");
}

/// Calls a CUB algorithm twice: to learn the scratch memory that it needs, and to run.
template <class Algorithm>
void runCub(DeviceArray<std::byte>& scratch, const Algorithm& algorithm) {
    std::size_t bytes = 0;
    check(algorithm(nullptr, bytes), "sizing a scan");
    check(algorithm(scratch.resize(bytes), bytes), "launching a scan");
}

} // namespace voxloom::cuda
