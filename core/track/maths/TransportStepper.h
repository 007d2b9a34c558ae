#pragma once

#include "core/track/maths/Steppers.h"

namespace voxloom::track {

/// Equal steps along a circle, each of which turns by pi at most.
class Arc {
public:
    /// `bend` points at the centre, and its length is the curvature.
    VOXLOOM_HOST_DEVICE Arc(glm::vec3 heading, glm::vec3 bend, float step)
        : tangent_(heading), bend_(bend), curvatureSquared_(glm::dot(bend, bend)) {
        // Series in the squared half angle need no square root, and stay exact as the arc straightens.
        const float half = 0.25F * curvatureSquared_ * step * step;
        const float sinc = 1 + half * (-1.0F / 6 + half * (1.0F / 120 + half * (-1.0F / 5040 + half / 362880)));
        const float cosine = 1 + half * (-0.5F + half * (1.0F / 24 + half * (-1.0F / 720 + half / 40320)));
        forward_ = step * sinc * cosine;
        sideways_ = 0.5F * step * step * sinc * sinc;
    }

    /// Returns the step's chord.
    VOXLOOM_HOST_DEVICE glm::vec3 advance() {
        const glm::vec3 chord = tangent_ * forward_ + bend_ * sideways_;
        tangent_ = tangent_ * (1 - curvatureSquared_ * sideways_) + bend_ * forward_;
        bend_ -= chord * curvatureSquared_;
        return chord;
    }

    [[nodiscard]] VOXLOOM_HOST_DEVICE glm::vec3 tangent() const { return tangent_; }

private:
    glm::vec3 tangent_;
    glm::vec3 bend_;
    float curvatureSquared_;
    float forward_ = 0;
    float sideways_ = 0;
};

/// Parallel transport tractography (Aydogan and Shi, IEEE TMI 2021). Each substep draws its curvatures by rejection.
/// The first trials of a draw only estimate the bound; as for SamplingStepper, lanes make consecutive trials.
struct TransportStepper : FodStepper {
    static constexpr int lanes = 8;
    static constexpr bool keepsSeedTangent = true;
    static constexpr bool isRandom = true;
    static constexpr std::uint32_t mostTrials = 100;

    /// With the tip's heading, the line's parallel-transport frame.
    glm::vec3 normal{0};
    /// The support where the probes begin, which all candidates share.
    float here = 0;
    float bound = 0;
    int substep = 0;

    VOXLOOM_HOST_DEVICE void begin(const TrackingJob& /*job*/, Tip& tip) {
        normal = directionAcross(tip.heading, tip.rng.uniform(tip.draw++, 0).x);
        substep = 0;
    }

    /// The tabulated amplitude, or zero if that is below the cut-off.
    VOXLOOM_HOST_DEVICE static float amplitudeAt(const TrackingJob& job, glm::vec3 position, glm::vec3 direction) {
        const auto [amplitude, largest] = job.transport.amplitudes.at(job.field.placeOf(position), direction);
        return amplitude > job.cutoffFor(largest) ? amplitude : 0;
    }

    /// From the line to one of a probe's parallel curves.
    [[nodiscard]] VOXLOOM_HOST_DEVICE glm::vec3 offsetOf(const TransportSettings& settings, const Tip& tip,
                                                         int curve) const {
        if (settings.probeCount == 1) {
            return glm::vec3(0);
        }
        const float share = static_cast<float>(curve) / static_cast<float>(settings.probeCount);
        return across(tip, unitCircle((2 * share - 1) * pi) * settings.probeRadius);
    }

    /// From parts along the normal and the binormal.
    [[nodiscard]] VOXLOOM_HOST_DEVICE glm::vec3 across(const Tip& tip, glm::vec2 parts) const {
        return normal * parts.x + glm::cross(tip.heading, normal) * parts.y;
    }

    /// Of the amplitudes in a probe.
    struct Sum {
        float total = 0;
        float least = 1;

        VOXLOOM_HOST_DEVICE void add(float amplitude) {
            total += amplitude;
            least = glm::min(least, amplitude);
        }
        [[nodiscard]] VOXLOOM_HOST_DEVICE float support(const TransportSettings& settings) const {
            return least == 0 && !settings.weakLinks ? 0 : total;
        }
    };

    [[nodiscard]] VOXLOOM_HOST_DEVICE float supportAtTip(const TrackingJob& job, const Tip& tip) const {
        Sum sum;
        for (int curve = 0; curve < job.transport.probeCount; ++curve) {
            sum.add(amplitudeAt(job, tip.position + offsetOf(job.transport, tip, curve), tip.heading));
        }
        return sum.support(job.transport);
    }

    [[nodiscard]] VOXLOOM_HOST_DEVICE float supportOf(const TrackingJob& job, const Tip& tip, glm::vec3 bend) const {
        const TransportSettings& settings = job.transport;
        const int samples = settings.probeQuality - 1;
        Sum sum{here};
        for (int curve = 0; curve < settings.probeCount; ++curve) {
            Arc arc(tip.heading, bend, settings.probeLength / static_cast<float>(samples));
            const glm::vec3 offset = offsetOf(settings, tip, curve);
            // A parallel curve has the same centre, so its chords are in proportion to its radius.
            const float stretch = 1 - glm::dot(bend, offset);
            glm::vec3 position = tip.position + offset;
            // With no branch between the samples, a kernel waits for their reads together.
#ifdef __CUDA_ARCH__
#pragma unroll 3
#endif
            for (int sample = 0; sample < samples; ++sample) {
                position += arc.advance() * stretch;
                sum.add(amplitudeAt(job, position, arc.tangent()));
            }
        }
        return sum.support(settings);
    }

    template <class Team>
    VOXLOOM_HOST_DEVICE Stop attempt(const Team& team, const TrackingJob& job, Tip& tip) {
        const TransportSettings& settings = job.transport;
        if (tip.trial == 0) {
            here = supportAtTip(job, tip);
            bound = 0;
        }
        const auto estimates = static_cast<std::uint32_t>(settings.samplingQuality);
        const std::uint32_t trial = tip.trial + team.rank();
        const glm::vec4 uniform = tip.rng.uniform(tip.draw, trial);
        const glm::vec2 candidate =
            unitCircle((2 * uniform.x - 1) * pi) * (settings.maxCurvature * std::sqrt(uniform.y));
        const float support = supportOf(job, tip, across(tip, candidate));
        bound = glm::max(bound, team.max(trial < estimates ? 2 * support : 0));
        const float level =
            settings.supportExponent == 1 ? uniform.z : std::pow(uniform.z, 1 / settings.supportExponent);
        const int lane =
            team.firstLane(trial >= estimates && trial < estimates + mostTrials && support > level * bound);
        if (lane < 0) {
            tip.trial += Team::size;
            return tip.trial < estimates + mostTrials ? Stop::Pending : Stop::WeakSignal;
        }
        const glm::vec2 chosen(team.from(lane, candidate.x), team.from(lane, candidate.y));
        Arc arc(tip.heading, across(tip, chosen), job.step / static_cast<float>(settings.substeps));
        const glm::vec3 chord = arc.advance();
        tip.position += chord;
        tip.advance(glm::normalize(arc.tangent()), 0);
        normal -= chord * chosen.x;
        normal = glm::normalize(normal - tip.heading * glm::dot(normal, tip.heading));
        substep = substep + 1 < settings.substeps ? substep + 1 : 0;
        return substep == 0 ? Stop::Moved : Stop::Pending;
    }
};

} // namespace voxloom::track
