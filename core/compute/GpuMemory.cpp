#include "core/compute/GpuMemory.h"

#include "core/base/Error.h"

#include <algorithm>
#include <mutex>

namespace voxloom {
namespace {

struct Ledger {
    std::mutex mutex;
    double limit = std::numeric_limits<double>::infinity();
    double onCard = std::numeric_limits<double>::infinity();
    std::size_t claimed = 0;
    std::size_t peak = 0;
};

Ledger& ledger() {
    static Ledger only;
    return only;
}

} // namespace

void limitGpuMemory(double bytes) {
    // A context with its kernels and cuFFT's takes a little over half a gibibyte.
    constexpr double driverBytes = 0.75 * 0x1p30;
    const std::scoped_lock lock(ledger().mutex);
    ledger().limit = bytes - std::min(driverBytes, bytes / 4);
}

void fitGpuMemory(double freeBytes) {
    // Kernels are loaded when they are first launched, and the driver rounds allocations up.
    constexpr double driverBytes = 0.25 * 0x1p30;
    const std::scoped_lock lock(ledger().mutex);
    ledger().onCard = static_cast<double>(ledger().claimed) + freeBytes - std::min(driverBytes, freeBytes / 4);
}

double spareGpuBytes() {
    const std::scoped_lock lock(ledger().mutex);
    return std::max(std::min(ledger().limit, ledger().onCard) - static_cast<double>(ledger().claimed), 0.0);
}

std::size_t claimedGpuBytes() {
    const std::scoped_lock lock(ledger().mutex);
    return ledger().claimed;
}

std::size_t peakGpuBytes() {
    const std::scoped_lock lock(ledger().mutex);
    return ledger().peak;
}

GpuClaim::GpuClaim(std::size_t bytes) : bytes_(bytes) {
    Ledger& counts = ledger();
    const std::scoped_lock lock(counts.mutex);
    if (static_cast<double>(counts.claimed) + static_cast<double>(bytes) > counts.limit) {
        throw DeviceError("This needs more of the GPU's memory than --gpu-memory allows.");
    }
    counts.claimed += bytes;
    counts.peak = std::max(counts.peak, counts.claimed);
}

GpuClaim::~GpuClaim() {
    const std::scoped_lock lock(ledger().mutex);
    ledger().claimed -= bytes_;
}

} // namespace voxloom
