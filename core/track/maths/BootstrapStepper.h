#pragma once

#include "core/track/maths/Steppers.h"

namespace voxloom::track {

/// Resamples the residuals of the interpolated signal, fits a q-ball ODF to that, and follows its nearest peak.
struct BootstrapStepper : StatelessStepper {
    static constexpr int lanes = 32;
    static constexpr bool isRandom = true;
    static constexpr std::uint32_t mostTrials = 5;

    /// Scratch holds a PeakSearch, then the signal, its fit, and two features for each volume.
    VOXLOOM_HOST_DEVICE static int scratchFloats(const TrackingJob& job) { return searchFloats + 4 * job.field.stride; }

    /// Each end has the axes turned its own way. With fixed ones, all lines of a bundle would lean towards the same
    /// few.
    TurnedHemisphere axes;

    VOXLOOM_HOST_DEVICE void begin(const TrackingJob& job, Tip& tip) {
        const glm::vec4 uniform = tip.rng.uniform(tip.draw++, 0);
        const glm::vec3 up(0, 0, 1);
        const glm::vec3 pole = directionInCone(up, perpendicularsTo(up), -1, uniform);
        const glm::vec3 side = directionAcross(pole, uniform.z);
        axes = {job.hemisphere, {side, glm::cross(pole, side), pole}};
    }

    /// Fits the features, finds the peaks, and returns their number.
    template <class Team, class Axes>
    VOXLOOM_HOST_DEVICE static int peaksOf(const Team& team, const TrackingJob& job, const Axes& sphere,
                                           const float* features, PeakSearch& search) {
        const Bootstrap& bootstrap = job.bootstrap;
        multiply(team, bootstrap.toOdf, Fod::stride, bootstrap.model.featureCount(), features, search.fod.terms.data());
        if (team.rank() == 0) {
            search.fod.terms[Fod::constantTerm] += bootstrap.model.constant();
        }
        return findCoarsePeaks(team, sphere, job.peakRule, search);
    }

    template <class Team>
    VOXLOOM_HOST_DEVICE static int findStarts(const Team& team, const TrackingJob& job, glm::vec3 seed,
                                              PeakSearch& search) {
        const Qball& model = job.bootstrap.model;
        float* signal = team.scratch + searchFloats;
        float* features = signal + job.field.stride;
        job.field.interpolate<0>(team, seed, signal);
        if (signal[model.volumes] <= 0) {
            return 0;
        }
        for (int volume = team.rank(); volume < model.volumes; volume += Team::size) {
            model.setFeatures(volume, signal[volume], signal[model.volumes], features);
        }
        return peaksOf(team, job, *job.hemisphere, features, search);
    }

    template <class Team>
    VOXLOOM_HOST_DEVICE Stop attempt(const Team& team, const TrackingJob& job, Tip& tip) const {
        const Qball& model = job.bootstrap.model;
        auto& search = *reinterpret_cast<PeakSearch*>(team.scratch);
        float* signal = team.scratch + searchFloats;
        float* fitted = signal + job.field.stride;
        float* features = fitted + job.field.stride;
        job.field.interpolate<0>(team, tip.position, signal);
        const float unweighted = signal[model.volumes];
        if (unweighted <= 0) {
            return Stop::WeakSignal;
        }

        multiply(team, job.bootstrap.hat, model.volumes, model.volumes, signal, fitted);
        float* residuals = signal;
        float mean = 0;
        for (int volume = team.rank(); volume < model.volumes; volume += Team::size) {
            residuals[volume] = (signal[volume] - fitted[volume]) * job.bootstrap.residualScales[volume];
            mean += residuals[volume];
        }
        mean = team.sum(mean) / static_cast<float>(model.volumes);
        team.sync();
        for (int volume = team.rank(); volume < model.volumes; volume += Team::size) {
            const std::uint64_t bits = tip.rng.bits(tip.draw, volume * mostTrials + tip.trial).x;
            model.setFeatures(volume, fitted[volume] + residuals[bits * model.volumes >> 32U] - mean, unweighted,
                              features);
        }

        const int count = peaksOf(team, job, axes, features, search);
        if (count == 0) {
            return ++tip.trial < mostTrials ? Stop::Pending : Stop::WeakSignal;
        }
        glm::vec3 nearest = search.peaks[0].direction;
        for (int peak = 1; peak < count; ++peak) {
            const glm::vec3 other = search.peaks[peak].direction;
            nearest =
                std::abs(glm::dot(other, tip.heading)) > std::abs(glm::dot(nearest, tip.heading)) ? other : nearest;
        }
        return tip.follow(nearest, job);
    }

private:
    static constexpr int searchFloats = sizeof(PeakSearch) / sizeof(float);
};

} // namespace voxloom::track
