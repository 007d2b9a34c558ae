#pragma once

#include "core/compute/Canvas.h"

namespace voxloom::filter {

/// Filters beside the segmenter's blur, gradient and distance. Edges repeat. A value that is not finite stays in its
/// voxel, and does not spread.
class Kernels : public NonCopyable {
public:
    /// The least of each voxel and the two that are a step away; or with a sign of -1, the greatest.
    virtual void erode(const ImageView& input, glm::ivec3 step, float sign, float* output) = 0;
    /// Of a box around each voxel of a block.
    virtual void median(const ImageView& input, glm::ivec3 radii, const Block& block, const CanvasView& output) = 0;
    /// Sato's measure (Medical Image Analysis, 1998) of an image that has been smoothed. `scale` is the sigma in
    /// voxels, and a sign of -1 finds dark tubes.
    virtual void tubeness(const ImageView& input, glm::vec3 scale, float sign, const CanvasView& output) = 0;
    /// sign * (first - second). The output may be the second.
    virtual void subtract(const ImageView& first, const ImageView& second, float sign, const CanvasView& output) = 0;
    /// One from `low` to `high`, and zero elsewhere.
    virtual void threshold(const ImageView& input, float low, float high, const CanvasView& output) = 0;
    /// The output's voxel v is the input's at origin + steps * v.
    virtual void resample(const ImageView& input, glm::dvec3 origin, const glm::dmat3& steps, bool isLinear,
                          const CanvasView& output) = 0;
};

[[nodiscard]] std::shared_ptr<Kernels> makeHostKernels();

} // namespace voxloom::filter
