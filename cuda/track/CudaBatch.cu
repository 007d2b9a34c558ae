// A batch is four steps. Teams find each seed's starting directions and queue them. Resident teams, of the size that
// the stepper asks for, take starts from the queue and follow each into a slot of its own. A scan over the outcomes,
// which lie in seed order, gives the kept lines their places, and warps copy them there. Following is nearly all of the
// time, and is bound by instruction issue: the field fits in the L2 cache.

#include "core/track/maths/Tracking.h"
#include "cuda/Launch.cuh"
#include "cuda/track/CudaKernels.h"

#include <cub/device/device_scan.cuh>
#include <thrust/iterator/transform_iterator.h>

namespace voxloom::cuda {
namespace {

using namespace track;

struct Counters {
    Tally tally;
    std::uint32_t queued;
    std::uint32_t taken;
};

struct BatchView {
    std::uint64_t firstSeed = 0;
    std::uint32_t seeds = 0;
    std::uint32_t linesPerSeed = 1;
    std::uint32_t mostPoints = 0;
    std::uint64_t linesWanted = 0;
    /// For each line that a seed might give.
    Outcome* outcomes = nullptr;
    /// Likewise: the kept lines before it in the upper half, and their points in the lower.
    std::uint64_t* places = nullptr;
    Start* queue = nullptr;
    std::uint32_t queued = 0;
    /// A slot of mostPoints for each start in the queue.
    glm::vec3* slots = nullptr;
    Counters* counters = nullptr;

    __device__ std::size_t itemOf(const Start& start) const {
        return (start.seed - firstSeed) * linesPerSeed + start.peak;
    }
    __device__ bool isWanted(std::size_t item) const { return places[item] >> 32U < linesWanted; }
};

template <class Stepper>
constexpr int startLanes = Stepper::lanes == 32 ? 32 : 16;

template <class Stepper>
__global__ void __launch_bounds__(blockThreads)
    startKernel(int scratchFloats, const __grid_constant__ TrackingJob job, BatchView batch) {
    const LaneTeam<startLanes<Stepper>> team(scratchFloats);
    for (auto seed = team.number(); seed < batch.seeds; seed += team.total()) {
        const Starts starts = findStarts<Stepper>(team, job, batch.firstSeed + seed);
        const auto peak = static_cast<std::uint32_t>(team.rank());
        if (team.rank() < starts.count) {
            const glm::vec3 direction = reinterpret_cast<const PeakSearch*>(team.scratch)->peaks[peak].direction;
            batch.queue[atomicAdd(&batch.counters->queued, 1)] = {starts.position, direction, batch.firstSeed + seed,
                                                                  peak};
        } else if (peak < batch.linesPerSeed) {
            batch.outcomes[seed * batch.linesPerSeed + peak] = {.fate = peak == 0 ? starts.fate : Fate::Unused};
        }
    }
}

/// Left alone, the compiler spends so many registers on prob and det that too few warps are left to hide their loads.
template <class Stepper>
constexpr int leastResidentBlocks =
    std::is_same_v<Stepper, SamplingStepper> ? 5 : (std::is_same_v<Stepper, PeakStepper> ? 4 : 0);

template <class Stepper>
__global__ void __launch_bounds__(blockThreads, leastResidentBlocks<Stepper>)
    followKernel(int scratchFloats, const __grid_constant__ TrackingJob job, BatchView batch) {
    const LaneTeam<Stepper::lanes> team(scratchFloats);
    Walker<Stepper> walker;
    auto slot = static_cast<std::uint32_t>(team.number());
    bool walking = false;
    // The vote brings the warp's teams back into step after each piece of work.
    while (__any_sync(0xFFFFFFFFU, slot < batch.queued)) {
        if (slot < batch.queued) {
            if (!walking) {
                walker.begin(team, job, batch.queue[slot],
                             batch.slots + static_cast<std::size_t>(slot) * batch.mostPoints);
            }
            walking = !walker.advance(team, job);
            if (!walking) {
                if (team.rank() == 0) {
                    batch.outcomes[batch.itemOf(batch.queue[slot])] = walker.outcome();
                    slot = static_cast<std::uint32_t>(team.total()) + atomicAdd(&batch.counters->taken, 1);
                }
                slot = team.from(0, slot);
            }
        }
    }
}

struct KeptSize {
    __host__ __device__ std::uint64_t operator()(const Outcome& outcome) const {
        return outcome.fate == Fate::Kept ? std::uint64_t{1} << 32U | outcome.count : 0;
    }
};

__global__ void tallyKernel(int /*scratchFloats*/, BatchView batch) {
    // A Tally as an array: seeds, points, fates and stops.
    constexpr int fields = sizeof(Tally) / sizeof(std::uint64_t);
    static_assert(fields == 2 + fateCount + stopCount && fields <= blockThreads);
    __shared__ unsigned counts[fields];
    if (threadIdx.x < fields) {
        counts[threadIdx.x] = 0;
    }
    __syncthreads();
    for (auto item = LaneTeam<1>::number(); item < batch.seeds * batch.linesPerSeed; item += LaneTeam<1>::total()) {
        const Outcome outcome = batch.outcomes[item];
        if (outcome.fate != Fate::Unused && batch.isWanted(item)) {
            atomicAdd(&counts[0], item % batch.linesPerSeed == 0 ? 1 : 0);
            atomicAdd(&counts[1], outcome.fate == Fate::Kept ? outcome.count : 0);
            atomicAdd(&counts[2 + static_cast<int>(outcome.fate)], 1);
            for (const Stop stop : {outcome.forwardStop, outcome.backwardStop}) {
                if (stop < Stop::Moved) {
                    atomicAdd(&counts[2 + fateCount + static_cast<int>(stop)], 1);
                }
            }
        }
    }
    __syncthreads();
    if (threadIdx.x < fields) {
        atomicAdd(reinterpret_cast<unsigned long long*>(&batch.counters->tally) + threadIdx.x, counts[threadIdx.x]);
    }
}

__global__ void packKernel(int scratchFloats, BatchView batch, LinesView lines, std::uint64_t pointCount) {
    const LaneTeam<16> team(scratchFloats);
    if (team.number() == 0 && team.rank() == 0) {
        lines.offsets[lines.count] = pointCount;
    }
    for (auto slot = team.number(); slot < batch.queued; slot += team.total()) {
        const auto item = batch.itemOf(batch.queue[slot]);
        const Outcome outcome = batch.outcomes[item];
        if (outcome.fate == Fate::Kept && batch.isWanted(item)) {
            const std::uint64_t first = pointCount + (batch.places[item] & 0xFFFFFFFFU);
            for (std::uint32_t point = team.rank(); point < outcome.count; point += team.size) {
                lines.points[first + point] = batch.slots[slot * batch.mostPoints + outcome.placeOf(point)];
            }
            if (team.rank() == 0) {
                lines.offsets[lines.count + (batch.places[item] >> 32U) + 1] = first + outcome.count;
                lines.seeds[lines.count + (batch.places[item] >> 32U)] = outcome.count - outcome.forwardCount;
            }
        }
    }
}

class CudaBatch : public Batch {
public:
    explicit CudaBatch(const std::shared_ptr<Device>& device)
        : device_(device), outcomes_(*device), places_(*device), queue_(*device), slots_(*device), counters_(*device),
          scratch_(*device) {}

    Tally follow(const TrackingJob& job, std::uint64_t firstSeed, std::uint32_t seeds,
                 std::uint64_t linesWanted) override {
        const std::uint32_t items = seeds * job.linesPerSeed();
        view_ = {.firstSeed = firstSeed,
                 .seeds = seeds,
                 .linesPerSeed = static_cast<std::uint32_t>(job.linesPerSeed()),
                 .mostPoints = job.mostPoints,
                 .linesWanted = linesWanted,
                 .outcomes = outcomes_.resize(items),
                 .places = places_.resize(items),
                 .queue = queue_.resize(items),
                 .counters = counters_.resize(1)};
        check(cudaMemsetAsync(view_.counters, 0, sizeof(Counters), stream()), "starting to track");
        withStepper(job.algorithm, [&](auto stepper) { track<decltype(stepper)>(job); });
        runCub(scratch_, [&](void* scratch, std::size_t& bytes) {
            return cub::DeviceScan::ExclusiveSum(scratch, bytes,
                                                 thrust::make_transform_iterator(view_.outcomes, KeptSize{}),
                                                 view_.places, items, stream());
        });
        launch(tallyKernel, 1, (items + 7) / 8, 0, view_);
        return counters().tally;
    }

    void pack(const LinesView& lines, std::uint64_t pointCount) override {
        launch(packKernel, 16, view_.queued, 0, view_, lines, pointCount);
    }

private:
    template <class Stepper>
    void track(const TrackingJob& job) {
        launch(startKernel<Stepper>, startLanes<Stepper>, view_.seeds, startScratchFloats<Stepper>(job) * sizeof(float),
               job, view_);
        view_.queued = counters().queued;
        view_.slots = slots_.resize(static_cast<std::size_t>(view_.queued) * job.mostPoints);
        launch(followKernel<Stepper>, Stepper::lanes, view_.queued, Stepper::scratchFloats(job) * sizeof(float), job,
               view_);
    }

    [[nodiscard]] Counters counters() const {
        Counters counters{};
        counters_.copyTo(&counters);
        return counters;
    }

    std::shared_ptr<Device> device_;
    DeviceArray<Outcome> outcomes_;
    DeviceArray<std::uint64_t> places_;
    DeviceArray<Start> queue_;
    DeviceArray<glm::vec3> slots_;
    DeviceArray<Counters> counters_;
    DeviceArray<std::byte> scratch_;
    BatchView view_;
};

} // namespace

std::unique_ptr<Batch> makeTrackBatch(const std::shared_ptr<Device>& device) {
    return std::make_unique<CudaBatch>(device);
}

} // namespace voxloom::cuda
