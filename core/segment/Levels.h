#pragma once

#include "core/segment/Kernels.h"

// Weights and thresholds that the segmenter shares with the filters.

namespace voxloom::segment {

/// From the centre out to four sigmas, as SciPy has them.
[[nodiscard]] std::vector<float> gaussianWeights(double sigma);

[[nodiscard]] double meanOf(const Moments& moments);
[[nodiscard]] double deviationOf(const Moments& moments);

/// With scikit-image's bins: one for each whole number that is stored, or else 256. `stored` gives the type and the
/// scale of the image's values, and is null if they have been changed.
[[nodiscard]] double otsuThresholdOf(Kernels& kernels, const ImageView& image, BitGrid mask, const Moments& withinMask,
                                     const Volume* stored);

} // namespace voxloom::segment
