#pragma once

#include "core/filter/Kernels.h"
#include "core/filter/Maths.h"

namespace voxloom::filter {

template <class Runner>
class KernelsOn : public Kernels {
public:
    void erode(const ImageView& input, glm::ivec3 step, float sign, float* output) override {
        Runner::voxels(
            input.shape, VOXLOOM_KERNEL(glm::ivec3 voxel) {
                float least = sign * input.value(voxel);
                for (int side = -1; side <= 1; side += 2) {
                    const float value = sign * clampedValue(input, voxel + side * step);
                    least = isFinite(value) && (value < least || !isFinite(least)) ? value : least;
                }
                output[offsetOf(voxel, input.shape)] = sign * least;
            });
    }
    void median(const ImageView& input, glm::ivec3 radii, const Block& block, const CanvasView& output) override {
        Runner::voxels(
            block.shape, VOXLOOM_KERNEL(glm::ivec3 voxel) {
                output.set(block.corner + voxel, medianAt(input, block.corner + voxel, radii));
            });
    }
    void tubeness(const ImageView& input, glm::vec3 scale, float sign, const CanvasView& output) override {
        Runner::voxels(
            input.shape,
            VOXLOOM_KERNEL(glm::ivec3 voxel) { output.set(voxel, tubenessAt(input, voxel, scale, sign)); });
    }
    void subtract(const ImageView& first, const ImageView& second, float sign, const CanvasView& output) override {
        Runner::voxels(
            first.shape, VOXLOOM_KERNEL(glm::ivec3 voxel) {
                output.set(voxel, sign * first.value(voxel) - sign * second.value(voxel));
            });
    }
    void threshold(const ImageView& input, float low, float high, const CanvasView& output) override {
        Runner::voxels(
            input.shape, VOXLOOM_KERNEL(glm::ivec3 voxel) {
                const float value = input.value(voxel);
                output.set(voxel, isFinite(value) && value >= low && value <= high ? 1 : 0);
            });
    }
    void resample(const ImageView& input, glm::dvec3 origin, const glm::dmat3& steps, bool isLinear,
                  const CanvasView& output) override {
        const std::array fixed{fixedOf(steps[0]), fixedOf(steps[1]), fixedOf(steps[2]), fixedOf(origin)};
        Runner::voxels(
            output.shape, VOXLOOM_KERNEL(glm::ivec3 voxel) {
                voxel += output.corner;
                const FixedPlace counts(voxel);
                const FixedPlace place = fixed[0] * counts.x + fixed[1] * counts.y + fixed[2] * counts.z + fixed[3];
                output.set(voxel, resampledAt(input, place, isLinear));
            });
    }
};

} // namespace voxloom::filter
