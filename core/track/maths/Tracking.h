#pragma once

#include "core/track/maths/BootstrapStepper.h"
#include "core/track/maths/Outcome.h"
#include "core/track/maths/TransportStepper.h"

namespace voxloom::track {

/// Calls `function` with the algorithm's stepper.
template <class Function>
void withStepper(Algorithm algorithm, const Function& function) {
    switch (algorithm) {
    case Algorithm::Tensor: return function(TensorStepper{});
    case Algorithm::Det: return function(PeakStepper{});
    case Algorithm::Prob: return function(SamplingStepper{});
    case Algorithm::Ptt: return function(TransportStepper{});
    case Algorithm::CsaBoot:
    case Algorithm::OpdtBoot: return function(BootstrapStepper{});
    }
}

struct Start {
    glm::vec3 position{0};
    glm::vec3 direction{0};
    std::uint64_t seed = 0;
    std::uint32_t peak = 0;
};

struct Starts {
    glm::vec3 position;
    int count;
    /// The reason if there are none.
    Fate fate;
};

/// The scratch memory of findStarts, whose first part is the PeakSearch with the directions.
template <class Stepper>
VOXLOOM_HOST_DEVICE int startScratchFloats(const TrackingJob& job) {
    return glm::max(Stepper::scratchFloats(job), static_cast<int>(sizeof(PeakSearch) / sizeof(float)));
}

template <class Stepper, class Team>
VOXLOOM_HOST_DEVICE Starts findStarts(const Team& team, const TrackingJob& job, std::uint64_t seed) {
    const glm::vec3 position = job.seeding.place(job.rngSeed, seed);
    if (job.admit(team, position) != Stop::Moved) {
        return {position, 0, Fate::SeedOutside};
    }
    const int count = Stepper::findStarts(team, job, position, *reinterpret_cast<PeakSearch*>(team.scratch));
    return {position, glm::min(count, job.linesPerSeed()), Fate::NoDirection};
}

/// One line in the making. Its work comes in short pieces, so that the teams of a warp stay in step while their
/// lines begin and end at different times.
template <class Stepper>
class Walker {
public:
    /// `points` has room for job.mostPoints, and `start` must outlive the walk.
    template <class Team>
    VOXLOOM_HOST_DEVICE void begin(const Team& team, const TrackingJob& job, const Start& start, glm::vec3* points) {
        start_ = &start;
        points_ = points;
        outcome_ = {.count = 1};
        length_ = 0;
        if (team.rank() == 0) {
            points[0] = start.position;
        }
        beginEnd(job, start.direction, 0);
    }

    /// Returns whether the line is finished.
    template <class Team>
    VOXLOOM_HOST_DEVICE bool advance(const Team& team, const TrackingJob& job) {
        Stop stop = stepper_.attempt(team, job, tip_);
        if (stop == Stop::Moved) {
            stop = addPoint(team, job);
        }
        if (stop >= Stop::Moved) {
            return false;
        }
        team.sync();
        if (outcome_.forwardCount == 0) {
            outcome_.forwardCount = outcome_.count;
            outcome_.forwardStop = stop;
            if (stop != Stop::LengthLimit) {
                const bool byFirstStep = !Stepper::keepsSeedTangent && outcome_.count > 1;
                beginEnd(job, byFirstStep ? glm::normalize(points_[0] - points_[1]) : -start_->direction, 1);
                return false;
            }
        } else {
            outcome_.backwardStop = stop;
        }
        if (stop == Stop::LengthLimit || outcome_.count < 2) {
            outcome_.fate = stop == Stop::LengthLimit ? Fate::TooLong : Fate::TooShort;
        } else {
            outcome_.fate = job.selection.judge(team, points_, outcome_.count,
                                                {outcome_.placeOf(0), outcome_.forwardCount - 1}, length_);
        }
        return true;
    }

    [[nodiscard]] VOXLOOM_HOST_DEVICE const Outcome& outcome() const { return outcome_; }

private:
    VOXLOOM_HOST_DEVICE void beginEnd(const TrackingJob& job, glm::vec3 heading, std::uint32_t end) {
        tip_ = {start_->position, heading, Rng(job.rngSeed, start_->seed, 1 + 2 * start_->peak + end)};
        last_ = tip_.position;
        stepper_.begin(job, tip_);
    }

    template <class Team>
    VOXLOOM_HOST_DEVICE Stop addPoint(const Team& team, const TrackingJob& job) {
        if (const Stop stop = job.admit(team, tip_.position); stop != Stop::Moved) {
            return stop;
        }
        length_ += glm::distance(last_, tip_.position);
        last_ = tip_.position;
        if (job.selection.isTooLong(length_) || outcome_.count == job.mostPoints) {
            return Stop::LengthLimit;
        }
        if (team.rank() == 0) {
            points_[outcome_.count] = tip_.position;
        }
        ++outcome_.count;
        return Stop::Moved;
    }

    Stepper stepper_;
    Tip tip_;
    Outcome outcome_;
    glm::vec3 last_{0};
    float length_ = 0;
    const Start* start_ = nullptr;
    glm::vec3* points_ = nullptr;
};

} // namespace voxloom::track
