#pragma once

#include "core/Backend.h"
#include "core/register/Kernels.h"

namespace voxloom::registration {

/// An image's first frame at about a voxel size, with its values spread over the histogram's bins, and NaN where it was
/// not measured. Each value is relative to its surroundings, as a coil's uneven signal and the head's outline would
/// otherwise be what is matched.
[[nodiscard]] Volume binnedAt(const Volume& image, double voxelSize);

/// The normalised mutual information of two binned images (Studholme et al., Pattern Recognition 1999).
class Similarity {
public:
    Similarity(const Backend& backend, const Volume& moving, const Volume& fixed, int samples);

    /// For transforms from the fixed world to the moving one: from 1 for unrelated images to 2 for equal ones. It is
    /// zero where they overlap too little to tell.
    [[nodiscard]] std::vector<double> of(std::span<const glm::dmat4> transforms);

private:
    const Backend* backend_;
    Grid movingGrid_;
    /// The least weight of samples that must lie in the moving image.
    double leastOverlap_ = 0;
    DeviceArray<Sample> samples_;
    DeviceArray<float> moving_;
    DeviceArray<glm::mat4x3> transforms_;
    DeviceArray<float> parts_;
    DeviceArray<float> histograms_;
};

} // namespace voxloom::registration
