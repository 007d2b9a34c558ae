#pragma once

#include "core/base/Progress.h"
#include "core/compute/Device.h"

namespace voxloom {

/// Sizes batches of work to take about a given time, from how long the last one took.
class BatchSizer {
public:
    BatchSizer() = default;
    /// For items of one thread each, of which a GPU needs many at once to be busy at all.
    explicit BatchSizer(const Device& device) : least_(device.isCuda() ? 16384 : 32) {}

    [[nodiscard]] std::uint64_t itemsWithin(double milliseconds) const {
        return std::max(least_, std::min(static_cast<std::uint64_t>(itemsPerMillisecond_ * milliseconds), 8 * last_));
    }

    void record(std::uint64_t items, double milliseconds) {
        last_ = items;
        itemsPerMillisecond_ = static_cast<double>(items) / std::max(milliseconds, 1e-3);
    }

    /// `work(items)` does that many at most, and returns how many it did.
    template <class Work>
    void run(double milliseconds, const Work& work) {
        const Stopwatch stopwatch;
        const std::uint64_t done = work(itemsWithin(milliseconds));
        record(done, stopwatch.milliseconds());
    }

    /// For when the work changes, and may be much slower.
    void reset() { last_ = 0; }

private:
    std::uint64_t least_ = 1;
    std::uint64_t last_ = 0;
    double itemsPerMillisecond_ = 0;
};

} // namespace voxloom
