// The segmenter's steps run as core/segment/maths writes them, but for three. A blur has a thread for each voxel, and
// the first-level cache bounds it. A line has one thread, beside those of the next lines along x. See Ascent.cuh.

#include "cuda/segment/CudaKernels.h"

#include "core/segment/KernelsOn.h"
#include "cuda/segment/Ascent.cuh"

namespace voxloom::cuda {

template <int Axis>
struct BlurAlong {
    ImageView input;
    const float* weights;
    int radius;
    float* output;

    __device__ void operator()(glm::ivec3 voxel) const {
        const float centre = input.value(voxel);
        float sum = weights[0] * centre;
        glm::ivec3 before = voxel;
        glm::ivec3 after = voxel;
#pragma unroll 4
        for (int ring = 1; ring <= radius; ++ring) {
            before[Axis] = max(voxel[Axis] - ring, 0);
            after[Axis] = min(voxel[Axis] + ring, input.shape[Axis] - 1);
            sum += segment::blurTerm(weights[ring], centre, input.value(before), input.value(after));
        }
        output[offsetOf(voxel, input.shape)] = sum;
    }
};

class SegmentRunner : public Runner {
public:
    static constexpr int stepsAhead = 64;
    static constexpr segment::Index leastThreads = 1U << 15U;
    static constexpr int longestWay = 16;

    explicit SegmentRunner(Device& device) : Runner(device), weights_(device) {}

    void blur(const ImageView& input, int axis, std::span<const float> weights, float* output) {
        const float* own = weights_.assign(weights);
        const int radius = static_cast<int>(weights.size()) - 1;
        if (axis == 0) {
            voxels(input.shape, BlurAlong<0>{input, own, radius, output});
        } else if (axis == 1) {
            voxels(input.shape, BlurAlong<1>{input, own, radius, output});
        } else {
            voxels(input.shape, BlurAlong<2>{input, own, radius, output});
        }
    }

    template <class Work>
    static void lines(glm::ivec3 shape, int axis, const float* input, float* output, Work work) {
        const int length = shape[axis];
        const segment::Index stride = axis == 1 ? shape.x : static_cast<segment::Index>(shape.x) * shape.y;
        each(
            std::size_t{stride} * (axis == 1 ? shape.z : 1), VOXLOOM_KERNEL(segment::Index line) {
                const std::size_t first = std::size_t{line / stride} * stride * length + line % stride;
                work(input + first, output + first, stride, length);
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
};

std::shared_ptr<segment::Kernels> makeSegmentKernels(const std::shared_ptr<Device>& device) {
    return std::make_shared<segment::KernelsOn<SegmentRunner>>(device, SegmentRunner(*device));
}

} // namespace voxloom::cuda
