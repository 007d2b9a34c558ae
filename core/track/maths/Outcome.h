#pragma once

#include "core/track/maths/TrackingJob.h"

namespace voxloom::track {

/// A line's points lie as they were made: the seed, then the forward end, then the backward end.
struct Outcome {
    std::uint32_t count = 0;
    /// With the seed.
    std::uint32_t forwardCount = 0;
    Fate fate = Fate::Unused;
    Stop forwardStop = Stop::Pending;
    Stop backwardStop = Stop::Pending;

    /// Where the point with this number along the finished line lies.
    [[nodiscard]] VOXLOOM_HOST_DEVICE std::uint32_t placeOf(std::uint32_t point) const {
        const std::uint32_t backwardCount = count - forwardCount;
        return point < backwardCount ? count - 1 - point : point - backwardCount;
    }
};

} // namespace voxloom::track
