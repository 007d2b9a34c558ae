#pragma once

#include "core/track/maths/TrackingJob.h"

// Each algorithm is a stepper, with:
//   lanes           the size of its team in a kernel
//   scratchFloats   the memory that its team shares while following a line
//   begin           called at each end's start
//   attempt         a bounded piece of work, which moves the tip, stops it, or asks to be called again
// Its starting directions come from one of the `...Starts` functions, which leave them in a PeakSearch.

namespace voxloom::track {

template <class Team>
VOXLOOM_HOST_DEVICE glm::vec3 vectorFrom(const Team& team, int lane, glm::vec3 own) {
    return {team.from(lane, own.x), team.from(lane, own.y), team.from(lane, own.z)};
}

struct StatelessStepper {
    /// Whether a second try from the same place may go another way.
    static constexpr bool isRandom = false;
    /// Whether the heading at the seed is the line's tangent there, and not just where the first step is sought.
    static constexpr bool keepsSeedTangent = false;

    VOXLOOM_HOST_DEVICE static int scratchFloats(const TrackingJob& /*job*/) { return 0; }
    VOXLOOM_HOST_DEVICE static void begin(const TrackingJob& /*job*/, Tip& /*tip*/) {}
};

/// Follows the principal direction of a tensor (Basser et al., MRM 2000). Like MRtrix3, it fits that to the
/// interpolated signal at each step, which an interpolation of fitted tensors only approximates.
struct TensorStepper : StatelessStepper {
    /// A slider waits for the longest line, whose every step reads all volumes.
    static constexpr int lanes = 16;

    VOXLOOM_HOST_DEVICE static int scratchFloats(const TrackingJob& job) { return job.field.stride; }

    /// Zero where the anisotropy is below the cut-off.
    template <class Team>
    VOXLOOM_HOST_DEVICE static glm::vec3 axisAt(const Team& team, const TrackingJob& job, glm::vec3 position) {
        const float* signal = team.scratch;
        job.field.interpolate<0>(team, position, team.scratch);
        if (signal[0] <= 0) {
            return glm::vec3(0);
        }
        const float scale = 1 / signal[0];
        Tensor tensor{};
        for (int volume = team.rank(); volume < job.tensorVolumes; volume += Team::size) {
            const float logarithm = std::log(glm::max(signal[volume] * scale, 1e-4F));
            const Tensor factors = job.logToTensor[volume];
            VOXLOOM_UNROLL
            for (int term = 0; term < Tensor::stride; ++term) {
                tensor.terms[term] += factors.terms[term] * logarithm;
            }
        }
        VOXLOOM_UNROLL
        for (int term = 0; term < 6; ++term) {
            tensor.terms[term] = team.sum(tensor.terms[term]);
        }
        return tensor.fractionalAnisotropy() < job.cutoff ? glm::vec3(0) : tensor.principalDirection();
    }

    template <class Team>
    VOXLOOM_HOST_DEVICE static int findStarts(const Team& team, const TrackingJob& job, glm::vec3 seed,
                                              PeakSearch& search) {
        const glm::vec3 axis = axisAt(team, job, seed);
        team.sync();
        if (team.rank() == 0) {
            search.peaks[0] = {axis, 1};
        }
        team.sync();
        return axis == glm::vec3(0) ? 0 : 1;
    }

    template <class Team>
    VOXLOOM_HOST_DEVICE static Stop attempt(const Team& team, const TrackingJob& job, Tip& tip) {
        const glm::vec3 axis = axisAt(team, job, tip.position);
        return axis == glm::vec3(0) ? Stop::WeakSignal : tip.follow(axis, job);
    }
};

/// Follows an image of peaks: the mean of the peak in each of the eight voxels around that is nearest to the heading,
/// and within the cone. It stops where under half of them, by their weights, have one (Garyfallidis, thesis, 2012).
struct PeakImageStepper : StatelessStepper {
    static constexpr int lanes = 1;

    /// A record is a row of Peak.
    VOXLOOM_HOST_DEVICE static Peak peakOf(const TrackingJob& job, std::uint32_t record, int number) {
        return reinterpret_cast<const Peak*>(job.field.records + std::size_t{record} * job.field.stride)[number];
    }

    /// Those of the nearest voxel.
    template <class Team>
    VOXLOOM_HOST_DEVICE static int findStarts(const Team& team, const TrackingJob& job, glm::vec3 seed,
                                              PeakSearch& search) {
        const std::uint32_t record = job.field.nearestRecord(seed);
        const float cutoff = job.cutoffFor(peakOf(job, record, 0).amplitude);
        int count = 0;
        for (; count < job.field.stride / 4 && peakOf(job, record, count).amplitude > cutoff; ++count) {
            if (team.rank() == 0) {
                search.peaks[count] = peakOf(job, record, count);
            }
        }
        team.sync();
        return count;
    }

    template <class Team>
    VOXLOOM_HOST_DEVICE static Stop attempt(const Team& /*team*/, const TrackingJob& job, Tip& tip) {
        const Cell cell = job.field.cellAt(tip.position);
        glm::vec3 sum(0);
        float strong = 0;
        float ahead = 0;
        VOXLOOM_UNROLL
        for (int corner = 0; corner < 8; ++corner) {
            const float largest = peakOf(job, cell.records[corner], 0).amplitude;
            glm::vec3 best(0);
            for (int number = 0; number < job.field.stride / 4; ++number) {
                const Peak peak = peakOf(job, cell.records[corner], number);
                const float cosine = glm::dot(peak.direction, tip.heading);
                if (peak.amplitude > job.cutoffFor(largest) && std::abs(cosine) > glm::dot(best, tip.heading)) {
                    best = cosine < 0 ? -peak.direction : peak.direction;
                }
            }
            const float weight = glm::dot(best, tip.heading) > job.cosMaxAngle ? cell.weights[corner] : 0;
            strong += largest > job.cutoff ? cell.weights[corner] : 0;
            ahead += weight;
            sum += best * weight;
        }
        if (ahead < 0.5F) {
            return strong < 0.5F ? Stop::WeakSignal : Stop::SharpTurn;
        }
        return tip.advance(glm::normalize(sum), job.step);
    }
};

/// Starts on the peaks of the interpolated FOD that are above the cut-off.
struct FodStepper : StatelessStepper {
    template <class Team>
    VOXLOOM_HOST_DEVICE static int findStarts(const Team& team, const TrackingJob& job, glm::vec3 seed,
                                              PeakSearch& search) {
        job.field.interpolate<Fod::stride>(team, seed, search.fod.terms.data());
        // Only the axes near the top can turn out to be the largest peak once they have climbed.
        const PeakRule rule = job.everyPeak ? job.peakRule : PeakRule{0.85F, 1};
        int count = findPeaks(team, *job.hemisphere, rule, search);
        while (count > 0 && search.peaks[count - 1].amplitude < job.cutoffFor(search.fod.largest())) {
            --count;
        }
        return count;
    }
};

/// Follows the FOD peak that is uphill of the heading (Tournier et al., IJIST 2012).
struct PeakStepper : FodStepper {
    static constexpr int lanes = 1;

    template <class Team>
    VOXLOOM_HOST_DEVICE static Stop attempt(const Team& team, const TrackingJob& job, Tip& tip) {
        Fod fod;
        job.field.interpolate<Fod::stride>(team, tip.position, fod.terms.data());
        const auto [peak, isDistinct] = climbToPeak(fod, tip.heading);
        return isDistinct && peak.amplitude > job.cutoffFor(fod.largest()) ? tip.follow(peak.direction, job)
                                                                           : Stop::WeakSignal;
    }
};

/// Draws from the interpolated FOD within the cone and above the cut-off, by rejection. The lanes make consecutive
/// trials and the first success counts, so the result does not depend on the team's size.
struct SamplingStepper : FodStepper {
    static constexpr int lanes = 8;
    static constexpr bool isRandom = true;
    /// Trials come in pairs, which share one set of random bits.
    static constexpr std::uint32_t mostPairs = 512;

    VOXLOOM_HOST_DEVICE static int scratchFloats(const TrackingJob& /*job*/) { return Fod::stride; }

    template <class Team>
    VOXLOOM_HOST_DEVICE static Stop attempt(const Team& team, const TrackingJob& job, Tip& tip) {
        if (tip.trial == 0) {
            job.field.interpolate<Fod::stride>(team, tip.position, team.scratch);
        }
        const auto& fod = *reinterpret_cast<const Fod*>(team.scratch);
        const float cutoff = job.cutoffFor(fod.largest());
        const Perpendiculars across = perpendicularsTo(tip.heading);
        const glm::uvec4 bits = tip.rng.bits(tip.draw, tip.trial + team.rank());
        glm::vec3 direction;
        const auto succeeds = [&](std::uint32_t first, std::uint32_t second) {
            const glm::vec3 uniform = threeUniforms(first, second);
            direction = directionInCone(tip.heading, across, job.cosMaxAngle, uniform);
            return fod.amplitude(direction) > glm::max(cutoff, uniform.z * fod.largest());
        };
        const int lane = team.firstLane(succeeds(bits.x, bits.y) || succeeds(bits.z, bits.w));
        if (lane >= 0) {
            return tip.advance(glm::normalize(vectorFrom(team, lane, direction)), job.step);
        }
        tip.trial += Team::size;
        return tip.trial < mostPairs && fod.largest() > cutoff ? Stop::Pending : Stop::WeakSignal;
    }
};

} // namespace voxloom::track
