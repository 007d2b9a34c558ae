#pragma once

#include "core/track/maths/Steppers.h"

namespace voxloom::track {

/// A point on a curve with its parallel-transport frame.
struct CurveFrame {
    glm::vec3 position;
    glm::vec3 tangent;
    glm::vec3 normal;

    [[nodiscard]] VOXLOOM_HOST_DEVICE glm::vec3 binormal() const { return glm::cross(tangent, normal); }

    /// Moves along the arc that has these curvatures towards the normal and the binormal. It turns by pi at most.
    VOXLOOM_HOST_DEVICE void transport(glm::vec2 curvature, float arc) {
        // Series in the squared half angle need no square root, and stay exact as the arc straightens.
        const float half = 0.25F * glm::dot(curvature, curvature) * arc * arc;
        const float sinc = 1 + half * (-1.0F / 6 + half * (1.0F / 120 + half * (-1.0F / 5040 + half / 362880)));
        const float cosine = 1 + half * (-0.5F + half * (1.0F / 24 + half * (-1.0F / 720 + half / 40320)));
        const float forward = arc * sinc * cosine;
        const float sideways = 0.5F * arc * arc * sinc * sinc;
        const glm::vec3 bend = normal * curvature.x + binormal() * curvature.y;
        const glm::vec3 chord = tangent * forward + bend * sideways;
        position += chord;
        normal -= chord * curvature.x;
        tangent = tangent * (1 - glm::dot(curvature, curvature) * sideways) + bend * forward;
    }
};

/// Parallel transport tractography (Aydogan and Shi, IEEE TMI 2021). Each substep draws its curvatures by rejection.
/// The first trials of a draw only estimate the bound; as for SamplingStepper, lanes make consecutive trials.
struct TransportStepper : FodStepper {
    static constexpr int lanes = 8;
    static constexpr bool keepsSeedTangent = true;
    static constexpr std::uint32_t mostTrials = 100;

    glm::vec3 normal{0};
    /// The amplitude where the probes begin, which all candidates share.
    float here = 0;
    float bound = 0;
    int substep = 0;

    VOXLOOM_HOST_DEVICE void begin(const Job& /*job*/, Tip& tip) {
        normal = directionAcross(tip.heading, tip.rng.uniform(tip.draw++, 0).x);
        substep = 0;
    }

    /// The tabulated amplitude, or zero if that is below the cut-off.
    VOXLOOM_HOST_DEVICE static float amplitudeAt(const Job& job, glm::vec3 position, glm::vec3 direction) {
        const auto [amplitude, largest] = job.transport.amplitudes.at(job.field.placeOf(position), direction);
        return amplitude > job.cutoffFor(largest) ? amplitude : 0;
    }

    /// The mean over the parallel curves of a probe, at one place along them.
    VOXLOOM_HOST_DEVICE static float amplitudeAround(const Job& job, const CurveFrame& frame) {
        const TransportSettings& settings = job.transport;
        float sum = 0;
        for (int curve = 0; curve < settings.probeCount; ++curve) {
            glm::vec3 position = frame.position;
            if (settings.probeCount > 1) {
                const float share = static_cast<float>(curve) / static_cast<float>(settings.probeCount);
                const glm::vec2 offset = unitCircle((2 * share - 1) * pi) * settings.probeRadius;
                position += frame.normal * offset.x + frame.binormal() * offset.y;
            }
            const float amplitude = amplitudeAt(job, position, frame.tangent);
            if (amplitude == 0 && !settings.weakLinks) {
                return 0;
            }
            sum += amplitude;
        }
        return sum / static_cast<float>(settings.probeCount);
    }

    [[nodiscard]] VOXLOOM_HOST_DEVICE float supportOf(const Job& job, CurveFrame frame, glm::vec2 curvature) const {
        const TransportSettings& settings = job.transport;
        const float arc = settings.probeLength / static_cast<float>(settings.probeQuality - 1);
        float sum = here;
        for (int sample = 1; sample < settings.probeQuality; ++sample) {
            frame.transport(curvature, arc);
            const float amplitude = amplitudeAround(job, frame);
            if (amplitude == 0 && !settings.weakLinks) {
                return 0;
            }
            sum += amplitude;
        }
        return sum;
    }

    template <class Team>
    VOXLOOM_HOST_DEVICE Stop attempt(const Team& team, const Job& job, Tip& tip) {
        const TransportSettings& settings = job.transport;
        CurveFrame frame{tip.position, tip.heading, normal};
        if (tip.trial == 0) {
            here = amplitudeAround(job, frame);
            bound = 0;
        }
        const auto estimates = static_cast<std::uint32_t>(settings.samplingQuality);
        const std::uint32_t trial = tip.trial + team.rank();
        const glm::vec4 uniform = tip.rng.uniform(tip.draw, trial);
        const glm::vec2 candidate =
            unitCircle((2 * uniform.x - 1) * pi) * (settings.maxCurvature * std::sqrt(uniform.y));
        const float support = supportOf(job, frame, candidate);
        bound = glm::max(bound, team.max(trial < estimates ? 2 * support : 0));
        const float level =
            settings.supportExponent == 1 ? uniform.z : std::pow(uniform.z, 1 / settings.supportExponent);
        const int lane =
            team.firstLane(trial >= estimates && trial < estimates + mostTrials && support > level * bound);
        if (lane < 0) {
            tip.trial += Team::size;
            return tip.trial < estimates + mostTrials ? Stop::Pending : Stop::WeakSignal;
        }
        frame.transport({team.from(lane, candidate.x), team.from(lane, candidate.y)},
                        job.step / static_cast<float>(settings.substeps));
        tip.position = frame.position;
        tip.advance(glm::normalize(frame.tangent), 0);
        normal = glm::normalize(frame.normal - tip.heading * glm::dot(frame.normal, tip.heading));
        substep = substep + 1 < settings.substeps ? substep + 1 : 0;
        return substep == 0 ? Stop::Moved : Stop::Pending;
    }
};

} // namespace voxloom::track
