#pragma once

#include "core/track/maths/Peaks.h"

// A fixel is one lobe of one voxel's FOD.

namespace voxloom::track {

inline constexpr int fixelsInVoxel = 4;
/// Each with its integral as its amplitude. Those that a voxel lacks are zero.
using VoxelFixels = std::array<Peak, fixelsInVoxel>;

/// Each positive amplitude belongs to the nearest peak, and a peak under 0.1 is no fixel, as in MRtrix3. The search is
/// in the team's scratch: for a stack of that size, CUDA would keep half a gigabyte until the program ends.
template <class Team>
VOXLOOM_HOST_DEVICE void findVoxelFixels(const Team& team, const Hemisphere& sphere, const Fod& fod,
                                         VoxelFixels& fixels) {
    PeakSearch& search = searchOf(team, fod);
    const int count = findPeaks(team, sphere, {}, search);
    std::array<float, mostPeaks> integrals{};
    for (int axis = team.rank(); axis < Hemisphere::size && count > 0; axis += Team::size) {
        int nearest = 0;
        for (int peak = 1; peak < count; ++peak) {
            const auto cosineTo = [&](int other) {
                return std::abs(glm::dot(search.peaks[other].direction, sphere.axis(axis)));
            };
            nearest = cosineTo(peak) > cosineTo(nearest) ? peak : nearest;
        }
        integrals[nearest] += glm::max(search.amplitudes[axis], 0.0F) * (4 * pi / Hemisphere::size);
    }
    for (int peak = 0; peak < fixelsInVoxel; ++peak) {
        const float integral = team.sum(integrals[peak]);
        if (team.rank() == 0) {
            fixels[peak] = peak < count && search.peaks[peak].amplitude > 0.1F
                               ? Peak{search.peaks[peak].direction, integral}
                               : Peak{glm::vec3(0), 0};
        }
    }
    team.sync();
}

} // namespace voxloom::track
