#pragma once

#include "core/track/maths/TransportStepper.h"

namespace voxloom::track {

/// iFOD2 (Tournier et al., ISMRM 2010). A step is an arc that leaves along the heading, drawn by rejection in
/// proportion to a power of the product of the FOD's amplitudes along it. As for SamplingStepper, lanes make
/// consecutive trials.
struct ArcStepper : FodStepper {
    static constexpr int lanes = 8;
    static constexpr bool keepsSeedTangent = true;
    static constexpr bool isRandom = true;
    static constexpr std::uint32_t mostTrials = 1000;
    /// After the arc's start. The last counts half, and the whole product has the power 1/4, as in MRtrix3.
    static constexpr int samples = 3;

    /// One arc straight on and six around it. They estimate the bound, and the line stops if none is above the cut-off.
    static constexpr int probes = 7;

    /// The product of the samples' squares, with the last not squared, that no arc is expected to pass.
    float bound = 0;

    /// Any direction in which the FOD is above the cut-off, as likely as any other.
    template <class Team>
    VOXLOOM_HOST_DEVICE static int drawStart(const Team& team, const TrackingJob& job, glm::vec3 seed, const Rng& rng,
                                             PeakSearch& search) {
        const glm::vec3 up(0, 0, 1);
        for (std::uint32_t first = 0; first < 1024; first += Team::size) {
            const glm::vec3 direction =
                directionInCone(up, perpendicularsTo(up), -1, rng.uniform(1, first + team.rank()));
            if (const int lane = team.firstLane(TransportStepper::amplitudeAt(job, seed, direction) > 0); lane >= 0) {
                if (team.rank() == lane) {
                    search.peaks[0] = {direction, 1};
                }
                team.sync();
                return 1;
            }
        }
        return 0;
    }

    struct Candidate {
        glm::vec3 position;
        glm::vec3 heading;
        float product;
    };

    /// By the share of the cone's solid angle that is nearer the heading, and the share of a turn around it.
    VOXLOOM_HOST_DEVICE static Candidate candidateOf(const TrackingJob& job, const Tip& tip, glm::vec2 uniform) {
        const Perpendiculars across = perpendicularsTo(tip.heading);
        const glm::vec2 side = unitCircle((2 * uniform.y - 1) * pi);
        const float turn = 2 * std::asin(std::sqrt(0.5F * uniform.x * (1 - job.cosMaxAngle)));
        Arc arc(tip.heading, (across.first * side.x + across.second * side.y) * (turn / job.step), job.step / samples);
        Candidate candidate{tip.position, tip.heading, 1};
        VOXLOOM_UNROLL
        for (int sample = 1; sample <= samples; ++sample) {
            candidate.position += arc.advance();
            const float amplitude = TransportStepper::amplitudeAt(job, candidate.position, arc.tangent());
            candidate.product *= sample < samples ? amplitude * amplitude : amplitude;
        }
        candidate.heading = arc.tangent();
        if (job.tissues.exists() && candidate.product > 0 &&
            job.tissues.at(candidate.position).of(Tissue::Fluid) >= 0.5F) {
            candidate.product = 0;
        }
        return candidate;
    }

    template <class Team>
    VOXLOOM_HOST_DEVICE Stop attempt(const Team& team, const TrackingJob& job, Tip& tip) {
        if (tip.trial == 0) {
            bound = 0;
            for (int probe = team.rank(); probe < probes; probe += Team::size) {
                const glm::vec2 place(probe > 0 ? 0.75F : 0.0F, static_cast<float>(probe) / (probes - 1));
                bound = glm::max(bound, candidateOf(job, tip, place).product);
            }
            // The peak between the probes may be twice as likely as the best of them.
            bound = 256 * team.max(bound);
        }
        const glm::vec4 uniform = tip.rng.uniform(tip.draw, tip.trial + team.rank());
        const Candidate candidate = candidateOf(job, tip, uniform);
        // The product is the eighth power of the probability.
        const float fourth = uniform.z * uniform.z * uniform.z * uniform.z;
        const int lane = team.firstLane(bound > 0 && candidate.product > fourth * fourth * bound);
        if (lane < 0) {
            tip.trial += Team::size;
            return tip.trial < mostTrials && bound > 0 ? Stop::Pending : Stop::WeakSignal;
        }
        tip.position = vectorFrom(team, lane, candidate.position);
        return tip.advance(glm::normalize(vectorFrom(team, lane, candidate.heading)), 0);
    }
};

} // namespace voxloom::track
