// The segmenter's steps run as core/segment/maths writes them, but for three: see Ascent.cuh and Filters.cuh.

#include "cuda/segment/CudaKernels.h"

#include "core/segment/KernelsOn.h"
#include "cuda/segment/Ascent.cuh"
#include "cuda/segment/Filters.cuh"

namespace voxloom::cuda {

class SegmentRunner : public Runner {
public:
    static constexpr int stepsAhead = 64;
    static constexpr segment::Index leastThreads = 1U << 13U;
    static constexpr int waveLanes = 27;
    static constexpr int longestWay = 16;

    explicit SegmentRunner(Device& device) : Runner(device), weights_(device), farLines_(device) {}

    void blur(const ImageView& input, int axis, std::span<const float> weights, float* output) {
        const float* own = weights_.assign(weights);
        const int radius = static_cast<int>(weights.size()) - 1;
        glm::ivec3 runs = input.shape;
        runs[axis] = (runs[axis] + blurRun - 1) / blurRun;
        if (axis == 0) {
            voxels(runs, BlurAlong<0>{input, own, radius, output});
        } else if (axis == 1) {
            voxels(runs, BlurAlong<1>{input, own, radius, output});
        } else {
            voxels(runs, BlurAlong<2>{input, own, radius, output});
        }
    }

    /// Only the lines that a near search leaves open get the envelope, with a thread each.
    void lines(glm::ivec3 shape, int axis, const float* input, float* output, segment::Envelope envelope) {
        const int length = shape[axis];
        const segment::Index stride = axis == 1 ? shape.x : static_cast<segment::Index>(shape.x) * shape.y;
        const std::size_t count = std::size_t{stride} * (axis == 1 ? shape.z : 1);
        std::uint8_t* isFar = fill(farLines_.resize(count), count, std::uint8_t{0});
        voxels(shape, NearSearch{input, output, isFar, shape, axis == 1, stride, envelope.weight});
        each(
            count, VOXLOOM_KERNEL(segment::Index line) {
                if (isFar[line] != 0) {
                    const std::size_t first = std::size_t{line / stride} * stride * length + line % stride;
                    envelope(input + first, output + first, stride, length);
                }
            });
    }

    static void ascend(const segment::FloodView& flood) {
        const Tiling tiling(flood.relief.shape(), {AscentTile::width, AscentTile::height, AscentTile::depth});
        const auto kernel = std::array{ascendTiles<1>, ascendTiles<2>, ascendTiles<3>}.at(flood.relief.reach - 1);
        kernel<<<tiling.blocks(), runnerThreads, 0, stream()>>>(tiling, flood);
        check(cudaGetLastError(), "launching a kernel");
    }

private:
    DeviceArray<float> weights_;
    DeviceArray<std::uint8_t> farLines_;
};

std::shared_ptr<segment::Kernels> makeSegmentKernels(const std::shared_ptr<Device>& device) {
    return std::make_shared<segment::KernelsOn<SegmentRunner>>(device, SegmentRunner(*device));
}

} // namespace voxloom::cuda
