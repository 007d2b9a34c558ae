#pragma once

#include "core/segment/Kernels.h"

// Weights and thresholds that the segmenter shares with the filters.

namespace voxloom::segment {

/// From the centre out to four sigmas, as SciPy has them.
[[nodiscard]] std::vector<float> gaussianWeights(double sigma);

/// A Gaussian with this sigma in voxels, into `output`. The input may be that array, but not the scratch.
ImageView blurInto(Kernels& kernels, ImageView input, glm::dvec3 sigma, DeviceArray<float>& output,
                   DeviceArray<float>& scratch, const Progress& progress = ignoreProgress);

/// Otsu's two classes.
struct Classes {
    double threshold = 0;
    /// The means below and above it.
    double low = 0;
    double high = 0;
};
/// A few extreme values, such as hot pixels, count as no more than eight standard deviations from the mean.
[[nodiscard]] Classes classesOf(Kernels& kernels, const ImageView& image, BitGrid mask);

[[nodiscard]] double meanOf(const Moments& moments);
[[nodiscard]] double deviationOf(const Moments& moments);

/// With scikit-image's bins: one for each whole number that is stored, or else 256. `stored` gives the type and the
/// scale of the image's values, and is null if they have been changed.
[[nodiscard]] double otsuThresholdOf(Kernels& kernels, const ImageView& image, BitGrid mask, const Moments& withinMask,
                                     const Volume* stored);

} // namespace voxloom::segment
