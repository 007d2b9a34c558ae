#pragma once

#include <cstddef>
#include <limits>
#include <utility>

// One count of the GPU's memory for the whole process, which CUDA's arrays and OpenGL's objects share.

namespace voxloom {

/// Part of the limit is set aside for the driver's own needs.
void limitGpuMemory(double bytes = std::numeric_limits<double>::infinity());
/// The card has so many bytes free, beside what is claimed now. The lower of this and the limit counts.
void fitGpuMemory(double freeBytes);
/// What may still be claimed.
[[nodiscard]] double spareGpuBytes();
[[nodiscard]] std::size_t claimedGpuBytes();
/// The most that has been claimed at once.
[[nodiscard]] std::size_t peakGpuBytes();

/// Counts an allocation against the limit for as long as it lives.
class GpuClaim {
public:
    GpuClaim() = default;
    /// Throws DeviceError if it would pass the limit.
    explicit GpuClaim(std::size_t bytes);
    GpuClaim(const GpuClaim&) = delete;
    GpuClaim& operator=(const GpuClaim&) = delete;
    GpuClaim(GpuClaim&& other) noexcept : bytes_(std::exchange(other.bytes_, 0)) {}
    GpuClaim& operator=(GpuClaim&& other) noexcept {
        std::swap(bytes_, other.bytes_);
        return *this;
    }
    ~GpuClaim();

    [[nodiscard]] std::size_t bytes() const { return bytes_; }

private:
    std::size_t bytes_ = 0;
};

} // namespace voxloom
