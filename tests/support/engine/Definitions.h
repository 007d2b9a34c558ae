#pragma once

#include "core/data/Volume.h"

// Segmentation by its definitions, slowly, and with none of the engine's code. NaN is the background.

namespace voxloom::test {

using Labels = std::vector<std::uint32_t>;

[[nodiscard]] std::vector<std::size_t> neighboursOf(const Grid& grid, std::size_t index, int connectivity);
/// Steepest ascent, and on a plateau the shortest way to its edge; the first of equal neighbours is taken. Regional
/// maxima are numbered in the order of their first voxels.
[[nodiscard]] Labels ascentLabels(const Volume& volume, int connectivity);
/// Meyer's flood from the highest voxel down, as scikit-image does it.
[[nodiscard]] Labels floodedLabels(const Volume& volume, Labels markers, int connectivity);
/// The reconstruction by dilation of the volume less `depth`, under the volume.
[[nodiscard]] Volume withoutShallowMaxima(const Volume& volume, float depth, int connectivity);
/// The number of connected pieces of equal label, without the background.
[[nodiscard]] std::size_t countPieces(const Grid& grid, const Labels& labels, int connectivity);

} // namespace voxloom::test
