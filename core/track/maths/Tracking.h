#pragma once

#include "core/track/maths/ArcStepper.h"
#include "core/track/maths/BootstrapStepper.h"
#include "core/track/maths/Outcome.h"

namespace voxloom::track {

/// Calls `function` with the algorithm's stepper.
template <class Function>
void withStepper(Algorithm algorithm, const Function& function) {
    switch (algorithm) {
    case Algorithm::Tensor: return function(TensorStepper{});
    case Algorithm::Det: return function(PeakStepper{});
    case Algorithm::Prob: return function(SamplingStepper{});
    case Algorithm::Ptt: return function(TransportStepper{});
    case Algorithm::Ifod2: return function(ArcStepper{});
    case Algorithm::PeakImage: return function(PeakImageStepper{});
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
    glm::vec3 position = job.seeding.place(job.rngSeed, seed);
    if (job.tissues.exists() && job.seeding.onInterface) {
        position = job.tissues.ontoInterface(position);
    }
    if (job.admit(team, position) != Stop::Moved || (job.tissues.exists() && !job.tissues.admitsSeed(position))) {
        return {position, 0, Fate::SeedOutside};
    }
    auto& search = *reinterpret_cast<PeakSearch*>(team.scratch);
    if constexpr (std::is_same_v<Stepper, ArcStepper>) {
        if (!job.everyPeak) {
            team.sync();
            return {position, Stepper::drawStart(team, job, position, Rng(job.rngSeed, seed), search),
                    Fate::NoDirection};
        }
    }
    const int count = Stepper::findStarts(team, job, position, search);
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
        glm::vec3 heading = start.direction;
        seedTissue_ = Tissue::White;
        hasLeftSeedTissue_ = false;
        if (job.tissues.exists()) {
            const TissueShares here = job.tissues.at(start.position);
            seedTissue_ = here.commonest();
            if (here.of(Tissue::White) > 0.25F && std::abs(here.whiteOverGrey()) < TissueView::interfaceTolerance) {
                seedTissue_ = Tissue::Cortex;
                heading = job.tissues.slopeAlong(start.position, heading) < 0 ? -heading : heading;
            }
        }
        beginEnd(job, heading, 0);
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
        const bool isImplausible = job.tissues.exists() && endsImplausibly(job, stop);
        if (isImplausible && Stepper::isRandom && job.backtracks && backtrack(team, job)) {
            return false;
        }
        if (outcome_.forwardCount == 0) {
            outcome_.forwardCount = outcome_.count;
            outcome_.forwardStop = stop;
            if (seedTissue_ == Tissue::Cortex) {
                outcome_.backwardStop = Stop::InGreyMatter;
            } else if (stop != Stop::LengthLimit && !isImplausible) {
                const bool byFirstStep = !Stepper::keepsSeedTangent && outcome_.count > 1;
                beginEnd(job, byFirstStep ? glm::normalize(points_[0] - points_[1]) : -start_->direction, 1);
                return false;
            }
        } else {
            outcome_.backwardStop = stop;
        }
        if (isImplausible || (seedTissue_ == Tissue::DeepGrey && !hasLeftSeedTissue_)) {
            outcome_.fate = Fate::Implausible;
        } else if (stop == Stop::LengthLimit || outcome_.count < 2) {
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
        tissue_ = seedTissue_;
        furthest_ = retries_ = 0;
        stepper_.begin(job, tip_);
    }

    /// A line may end in grey matter, in a lesion, and where it leaves the brain or the mask.
    [[nodiscard]] VOXLOOM_HOST_DEVICE bool endsImplausibly(const TrackingJob& job, Stop stop) const {
        return stop == Stop::InFluid ||
               ((stop == Stop::WeakSignal || stop == Stop::SharpTurn) && tissue_ != Tissue::DeepGrey &&
                job.tissues.at(last_).commonest() != Tissue::Lesion);
    }

    /// Takes points back from the end in hand: one at first, and one more after every three tries that get no further.
    /// It returns false once none is left to take.
    template <class Team>
    VOXLOOM_HOST_DEVICE bool backtrack(const Team& team, const TrackingJob& job) {
        const std::uint32_t first = glm::max(outcome_.forwardCount, 1U);
        retries_ = outcome_.count > furthest_ ? 0 : retries_ + 1;
        furthest_ = glm::max(furthest_, outcome_.count);
        const std::uint32_t taken = 1 + retries_ / 3;
        if (outcome_.count <= first + taken) {
            return false;
        }
        for (const std::uint32_t kept = outcome_.count - taken; outcome_.count > kept; --outcome_.count) {
            length_ -= glm::distance(points_[outcome_.count - 1], points_[outcome_.count - 2]);
        }
        last_ = tip_.position = points_[outcome_.count - 1];
        tip_.advance(glm::normalize(last_ - points_[outcome_.count - 1 == first ? 0 : outcome_.count - 2]), 0);
        tissue_ = Tissue::White;
        stepper_.begin(job, tip_);
        team.sync();
        return true;
    }

    /// Stop::Moved if the tip's place may join the line. A line that has entered deep grey matter ends within it, but
    /// one end of a line that is seeded there may leave.
    VOXLOOM_HOST_DEVICE Stop enterTissue(const TrackingJob& job) {
        const Tissue tissue = job.tissues.at(tip_.position).commonest();
        if (tissue_ == Tissue::DeepGrey && tissue != Tissue::DeepGrey && tissue != Tissue::Cortex) {
            if (seedTissue_ != Tissue::DeepGrey || hasLeftSeedTissue_ || tissue != Tissue::White) {
                return Stop::InGreyMatter;
            }
            hasLeftSeedTissue_ = true;
        }
        if (tissue == Tissue::Fluid || tissue == Tissue::Outside) {
            return tissue == Tissue::Fluid ? Stop::InFluid : Stop::LeftMask;
        }
        tissue_ = tissue;
        return Stop::Moved;
    }

    template <class Team>
    VOXLOOM_HOST_DEVICE Stop addPoint(const Team& team, const TrackingJob& job) {
        if (const Stop stop = job.admit(team, tip_.position); stop != Stop::Moved) {
            return stop;
        }
        if (const Stop stop = job.tissues.exists() ? enterTissue(job) : Stop::Moved; stop != Stop::Moved) {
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
        return tissue_ == Tissue::Cortex ? Stop::InGreyMatter : Stop::Moved;
    }

    Stepper stepper_;
    Tip tip_;
    Outcome outcome_;
    glm::vec3 last_{0};
    float length_ = 0;
    /// Cortex stands for the interface, from which a line grows only into the white matter.
    Tissue seedTissue_ = Tissue::White;
    /// At the last point.
    Tissue tissue_ = Tissue::White;
    bool hasLeftSeedTissue_ = false;
    /// The most points that the line has had, and the tries since.
    std::uint32_t furthest_ = 0;
    std::uint32_t retries_ = 0;
    const Start* start_ = nullptr;
    glm::vec3* points_ = nullptr;
};

} // namespace voxloom::track
