#include "cuda/reconstruct/CudaChain.h"

#include "core/compute/GpuMemory.h"
#include "core/reconstruct/ChainOn.h"
#include "cuda/reconstruct/Backprojection.cuh"
#include "cuda/reconstruct/ConeBackprojection.cuh"

#include <cufft.h>

#include <map>

namespace voxloom::cuda {

using namespace reconstruct;

void checkFft(cufftResult result) {
    if (result != CUFFT_SUCCESS) {
        throw DeviceError("The GPU failed in a Fourier transform, with cuFFT's error " + std::to_string(result) + ".");
    }
}

/// It has no work area of its own.
class FftPlan : public NonCopyable {
public:
    FftPlan() { checkFft(cufftCreate(&handle)); }
    ~FftPlan() override { cufftDestroy(handle); }

    void shape(glm::ivec2 size, int count) {
        std::array sizes{size.y, size.x};
        const int rank = size.y > 1 ? 2 : 1;
        checkFft(cufftSetAutoAllocation(handle, 0));
        checkFft(cufftMakePlanMany(handle, rank, &sizes[2 - rank], nullptr, 1, 0, nullptr, 1, 0, CUFFT_C2C, count,
                                   &workBytes));
    }

    cufftHandle handle = 0;
    std::size_t workBytes = 0;
};

class CudaProcessor : public Runner {
public:
    explicit CudaProcessor(Device& device) : Runner(device), work_(device) {}

    void transform(Complex* values, glm::ivec2 size, int count, bool inverse) {
        const std::array key{size.x, size.y, count};
        if (!plans_.contains(key)) {
            if (plans_.size() > 16) {
                check(cudaStreamSynchronize(stream()), "running a kernel");
                plans_.clear();
            }
            auto plan = std::make_unique<FftPlan>();
            plan->shape(size, count);
            plans_[key] = std::move(plan);
        }
        const FftPlan& plan = *plans_.at(key);
        checkFft(cufftSetStream(plan.handle, stream()));
        checkFft(cufftSetWorkArea(plan.handle, work_.resize(std::max<std::size_t>(plan.workBytes, 1))));
        auto* data = reinterpret_cast<cufftComplex*>(values);
        checkFft(cufftExecC2C(plan.handle, data, data, inverse ? CUFFT_INVERSE : CUFFT_FORWARD));
    }

    static void backproject(const Backprojection& job) {
        const glm::ivec3 shape = job.block.shape;
        if (std::min(shape.x, shape.y) < 3) {
            each(
                job.block.voxelCount(), VOXLOOM_KERNEL(std::uint32_t item) {
                    job.sum(glm::ivec3(item % shape.x, item / shape.x % shape.y, item / shape.x / shape.y));
                });
            return;
        }
        const Tiling tiling(job.block.shape, {tileSide, tileSide, 1});
        backprojectTiles<<<tiling.blocks(), tileThreads * tileThreads, 0, stream()>>>(job, tiling);
        check(cudaGetLastError(), "launching a kernel");
    }

    static void backproject(const ConeBackprojection& job) {
        const Block& block = job.base.block;
        if (job.isThin()) {
            const glm::ivec3 shape = block.shape;
            each(
                block.voxelCount(), VOXLOOM_KERNEL(std::uint32_t item) {
                    job.sum(glm::ivec3(item % shape.x, item / shape.x % shape.y, item / shape.x / shape.y));
                });
            return;
        }
        const bool isDeep = block.shape.z > 16;
        const Tiling tiling(block.shape, {coneSide, coneSide, isDeep ? 32 : 8});
        (isDeep ? backprojectColumns<32>
                : backprojectColumns<8>)<<<tiling.blocks(), coneThreads, 0, stream()>>>(job, tiling);
        check(cudaGetLastError(), "launching a kernel");
    }

    static double memory() { return spareGpuBytes(); }

private:
    std::map<std::array<int, 3>, std::unique_ptr<FftPlan>> plans_;
    DeviceArray<std::byte> work_;
};

std::unique_ptr<Chain> makeChain(const std::shared_ptr<Device>& device) {
    return std::make_unique<ChainOn<CudaProcessor>>(device);
}

} // namespace voxloom::cuda
