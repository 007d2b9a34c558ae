// A block is one tracer, and takes several steps in a launch. A candidate costs 256 samples that the
// hardware interpolates, and the fewer candidates there are, the more threads share each.

#include "cuda/trace/CudaKernels.h"

#include "core/trace/KernelsOn.h"
#include "cuda/Launch.cuh"
#include "cuda/Runner.cuh"

namespace voxloom::cuda {

using namespace trace;

inline constexpr int tracerThreads = 224;
static_assert(tracerThreads % 32 == 0 && tracerThreads >= directionCandidates);

struct CudaThreadBlock {
    /// One for each warp.
    std::uint64_t* keys;

    template <int Most, class CostOf>
    __device__ Winner cheapest(int count, const CostOf& costOf) const {
        const LaneTeam<tracerThreads / Most> team(0);
        const int own = static_cast<int>(threadIdx.x) / team.size;
        std::uint64_t key = own < count ? keyOf(costOf(own, team), own) : ~std::uint64_t{0};
        for (int distance = 16; distance > 0; distance /= 2) {
            key = min(key, __shfl_xor_sync(~0U, key, distance));
        }
        __syncthreads();
        if (threadIdx.x % 32 == 0) {
            keys[threadIdx.x / 32] = key;
        }
        __syncthreads();
        for (int warp = 0; warp < tracerThreads / 32; ++warp) {
            key = min(key, keys[warp]);
        }
        return {valueInKey(key), static_cast<int>(numberInKey(key))};
    }

    template <class Work>
    __device__ void each(int count, const Work& work) const {
        if (static_cast<int>(threadIdx.x) < count) {
            work(threadIdx.x);
        }
    }

    template <class Work>
    __device__ void once(const Work& work) const {
        if (threadIdx.x >= tracerThreads - patchWidth) {
            work(LaneTeam<patchWidth>(0));
        }
    }
};

__global__ void __launch_bounds__(tracerThreads, 4)
    runTracerJobs(Field field, const TracerJob* jobs, int count, Step* steps) {
    __shared__ std::uint64_t keys[tracerThreads / 32];
    runTracerJob(CudaThreadBlock{keys}, field, jobs[blockIdx.x], count, steps + std::size_t{blockIdx.x} * count);
}

class TraceKernels : public trace::KernelsOn<Runner> {
public:
    explicit TraceKernels(const std::shared_ptr<Device>& device) : KernelsOn(device, Runner(*device)), jobs_(*device) {}

    void run(const Field& field, std::span<const TracerJob> jobs, int count, Step* steps) override {
        runTracerJobs<<<static_cast<unsigned>(jobs.size()), tracerThreads, 0, stream()>>>(field, jobs_.assign(jobs),
                                                                                          count, steps);
        check(cudaGetLastError(), "launching a kernel");
    }

private:
    DeviceArray<TracerJob> jobs_;
};

std::shared_ptr<trace::Kernels> makeTraceKernels(const std::shared_ptr<Device>& device) {
    return std::make_shared<TraceKernels>(device);
}

} // namespace voxloom::cuda
