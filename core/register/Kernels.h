#pragma once

#include "core/base/NonCopyable.h"
#include "core/compute/ImageView.h"

#include <memory>

namespace voxloom::registration {

/// A place in the fixed image, with the histogram bin of its value there.
struct Sample {
    glm::vec3 position{0};
    int bin = 0;
};

/// NaN where any of the eight voxels is.
VOXLOOM_HOST_DEVICE float interpolated(const float* values, glm::ivec3 shape, glm::vec3 voxel) {
    const glm::vec3 inside = glm::clamp(voxel, glm::vec3(0), glm::vec3(shape - 1));
    const glm::ivec3 low(inside);
    const glm::vec3 fraction = inside - glm::vec3(low);
    const glm::ivec3 next = (glm::min(low + 1, shape - 1) - low) * glm::ivec3(1, shape.x, shape.x * shape.y);
    const float* corner = values + offsetOf(low, shape);
    const auto inRow = [&](int offset) { return glm::mix(corner[offset], corner[offset + next.x], fraction.x); };
    return glm::mix(glm::mix(inRow(0), inRow(next.y), fraction.y),
                    glm::mix(inRow(next.z), inRow(next.z + next.y), fraction.y), fraction.z);
}

/// Joint histograms of two images under several transforms. Pointers lead to the device's memory.
struct HistogramJob {
    static constexpr int bins = 32;
    static constexpr int cells = bins * bins;
    /// Each histogram is the sum of those of so many parts of the samples, which threads make alone.
    static constexpr int samplesInPart = 1024;

    const Sample* samples = nullptr;
    int sampleCount = 0;
    /// With values from 0 to the last bin, or NaN.
    const float* moving = nullptr;
    glm::ivec3 shape{0};
    /// From the fixed world to the moving voxels.
    const glm::mat4x3* transforms = nullptr;
    int transformCount = 0;
    float* parts = nullptr;
    float* histograms = nullptr;

    [[nodiscard]] VOXLOOM_HOST_DEVICE int partCount() const { return (sampleCount - 1) / samplesInPart + 1; }

    /// A moving value is shared between two bins, and a sample fades out at the moving image's edge, so that the
    /// histogram changes smoothly with the transform.
    VOXLOOM_HOST_DEVICE void fillPart(std::uint32_t item) const {
        float* own = parts + std::size_t{item} * cells;
        for (int cell = 0; cell < cells; ++cell) {
            own[cell] = 0;
        }
        const glm::mat4x3 transform = transforms[item / partCount()];
        const int first = static_cast<int>(item % partCount()) * samplesInPart;
        for (int number = first; number < glm::min(first + samplesInPart, sampleCount); ++number) {
            const glm::vec3 voxel = transform * glm::vec4(samples[number].position, 1);
            const float value = interpolated(moving, shape, voxel);
            if (!withinVoxels(voxel, shape) || !isFinite(value)) {
                continue;
            }
            const glm::vec3 depth = glm::min(voxel, glm::vec3(shape - 1) - voxel) + 0.5F;
            const float weight = glm::min(glm::min(depth.x, depth.y), glm::min(depth.z, 1.0F));

            const int bin = glm::min(static_cast<int>(value), bins - 2);
            const float upper = value - static_cast<float>(bin);
            own[samples[number].bin * bins + bin] += weight * (1 - upper);
            own[samples[number].bin * bins + bin + 1] += weight * upper;
        }
    }

    VOXLOOM_HOST_DEVICE void sumCell(std::uint32_t item) const {
        float sum = 0;
        for (int part = 0; part < partCount(); ++part) {
            sum += parts[(std::size_t{item / cells} * partCount() + part) * cells + item % cells];
        }
        histograms[item] = sum;
    }
};

class Kernels : public NonCopyable {
public:
    virtual void makeHistograms(const HistogramJob& job) = 0;
};

template <class Runner>
class KernelsOn : public Kernels {
public:
    void makeHistograms(const HistogramJob& job) override {
        Runner::each(
            static_cast<std::size_t>(job.transformCount) * job.partCount(),
            VOXLOOM_KERNEL(std::uint32_t item) { job.fillPart(item); });
        Runner::each(
            static_cast<std::size_t>(job.transformCount) * HistogramJob::cells,
            VOXLOOM_KERNEL(std::uint32_t item) { job.sumCell(item); });
    }
};

[[nodiscard]] std::shared_ptr<Kernels> makeHostKernels();

} // namespace voxloom::registration
