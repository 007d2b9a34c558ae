#pragma once

#include "core/base/Grid.h"

#include <functional>
#include <span>
#include <vector>

namespace voxloom::track {

/// Finds the voxels of tissue, as ones, in an image and in the same image divided by the coil's field.
using TissueFinder = std::function<std::vector<std::uint8_t>(std::span<const float> image, std::span<const float> even,
                                                             const Grid& grid)>;

/// How strongly the coil receives from each voxel, as the exponential of a quadratic in space. It is fitted to the
/// tissue, which is then found again in the evened image, a few times over. Ones where no tissue is found.
[[nodiscard]] std::vector<float> coilFieldOf(std::span<const float> image, const Grid& grid,
                                             const TissueFinder& findTissue);

} // namespace voxloom::track
