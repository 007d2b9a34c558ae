#pragma once

#include "core/reconstruct/Plan.h"
#include "core/reconstruct/maths/Gridding.h"

// The small tables that kernels read, made on the host.

namespace voxloom::reconstruct {

/// For each frequency of a padded row, divided by its length. The ramp is the transform of Ram-Lak's kernel in space
/// (Kak and Slaney, 1988), which leaves no offset. `interpolated` adds the damping that linear interpolation has.
[[nodiscard]] std::vector<float> responseOf(const Filtering& filtering, bool interpolated);

struct GriddingTables {
    GriddingTables(const std::vector<View>& views, int side);

    std::vector<Spoke> spokes;
    std::vector<int> spokesBefore;
    std::vector<float> unshading;
};

/// The cells along each side of the Fourier method's grid.
[[nodiscard]] int gridSideOf(const Plan& plan);
/// The size to which phase retrieval pads so many rows.
[[nodiscard]] glm::ivec2 phaseSizeOf(const Plan& plan, int rows);

} // namespace voxloom::reconstruct
