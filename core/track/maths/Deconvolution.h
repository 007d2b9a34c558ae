#pragma once

#include "core/compute/Team.h"
#include "core/track/maths/Cholesky.h"
#include "core/track/maths/Peaks.h"

namespace voxloom::track {

/// The matrices of constrained spherical deconvolution (Tournier et al., NeuroImage 2007), column-major.
struct Deconvolution {
    static constexpr int triangle = triangleSize<fodTerms>;

    int volumes = 0;
    /// From the signal to a smooth first estimate.
    const float* firstEstimate = nullptr;
    /// From the signal to the right-hand side of the normal equations.
    const float* projection = nullptr;
    /// The normal matrix with no constraint, as a triangle.
    const float* normal = nullptr;
    /// From the coefficients to the amplitudes on the hemisphere.
    const float* sampling = nullptr;
    /// For each axis of the hemisphere, the triangle that a negative amplitude there adds to the normal matrix.
    const float* penalties = nullptr;

    struct Scratch {
        std::array<float, triangle> constrained;
        std::array<float, triangle> factored;
        std::array<float, fodTerms> projected;
        std::array<float, fodTerms> solution;
        std::array<float, Hemisphere::size> amplitudes;
        std::array<bool, Hemisphere::size> negative;
    };
};

/// Adds and removes the penalties of the axes whose sign has changed, and returns whether any has.
template <class Team>
VOXLOOM_HOST_DEVICE bool updatePenalties(const Team& team, const Deconvolution& model, Deconvolution::Scratch& work) {
    multiply(team, model.sampling, Hemisphere::size, fodTerms, work.solution.data(), work.amplitudes.data());
    bool changed = false;
    for (int axis = 0; axis < Hemisphere::size; ++axis) {
        if (const bool negative = work.amplitudes[axis] < 0; negative != work.negative[axis]) {
            changed = true;
            subtractScaled(team, work.constrained.data(),
                           model.penalties + static_cast<std::size_t>(axis) * Deconvolution::triangle,
                           negative ? -1.0F : 1.0F, 0, Deconvolution::triangle);
        }
    }
    team.sync();
    for (int axis = team.rank(); axis < Hemisphere::size; axis += Team::size) {
        work.negative[axis] = work.amplitudes[axis] < 0;
    }
    return changed;
}

/// Writes one voxel's spherical harmonic coefficients.
template <class Team>
VOXLOOM_HOST_DEVICE void deconvolveVoxel(const Team& team, const Deconvolution& model, const float* signal,
                                         float* harmonics) {
    auto& work = *reinterpret_cast<Deconvolution::Scratch*>(team.scratch);
    const auto copy = [&](float* to, const float* from, int count) {
        for (int index = team.rank(); index < count; index += Team::size) {
            to[index] = from[index];
        }
    };
    multiply(team, model.firstEstimate, fodTerms, model.volumes, signal, work.solution.data());
    multiply(team, model.projection, fodTerms, model.volumes, signal, work.projected.data());
    copy(work.constrained.data(), model.normal, Deconvolution::triangle);
    for (int axis = team.rank(); axis < Hemisphere::size; axis += Team::size) {
        work.negative[axis] = false;
    }
    for (int iteration = 0; iteration < 50 && (updatePenalties(team, model, work) || iteration == 0); ++iteration) {
        copy(work.factored.data(), work.constrained.data(), Deconvolution::triangle);
        copy(work.solution.data(), work.projected.data(), fodTerms);
        solveSymmetric<fodTerms>(team, work.factored.data(), work.solution.data());
    }
    copy(harmonics, work.solution.data(), fodTerms);
}

} // namespace voxloom::track
