#include "core/reconstruct/Streaming.h"

#include "core/base/Text.h"
#include "core/compute/HostMemory.h"
#include "core/reconstruct/Responses.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace voxloom::reconstruct {
namespace {

double bytesOf(const Plan& plan, int sharedRows, bool onGpu, int lanes, int slices, double scratch) {
    const glm::dvec3 detector = plan.detector;
    const int rows = std::min(slices + (plan.isCone() ? slices / 2 : 0) + sharedRows, plan.detector.y);
    // As read, with the reader's own part; on the device; corrected; without stripes; rectified; and a cone's filtered.
    const double copies = 1.25 + (onGpu ? 1 : 0) + 1 +
                          (plan.stripeWidth > 0 || plan.zingerSense != 0 ? 1 + 12 / detector.z : 0) +
                          (plan.shaping != Shaping{} ? 1 : 0) +
                          (plan.isCone() && plan.iteration.count == 0 ? plan.filtering.length / detector.x : 0);
    const double paddedSlice = 4.0 * plan.filtering.length * (detector.z + 1);
    const glm::dvec2 phase = phaseSizeOf(plan, rows);
    const double work =
        std::max({scratch, (plan.isFourier ? 2 : 1) * paddedSlice, plan.phaseLength > 0 ? 8 * phase.x * phase.y : 0});
    const double after =
        plan.isFourier ? 8 * static_cast<double>(gridSizeOf(gridSideOf(plan))) : std::max(scratch, paddedSlice);
    // cuFFT may want as much again as it transforms, and an array on the GPU has an eighth to spare.
    const double fixed = work + after + (onGpu ? std::max(work, after) : 0);
    const double result = 4 * std::max(1.0 * plan.grid.shape.x * plan.grid.shape.y, detector.x * detector.z) *
                          (slices * (onGpu ? 2 : 1) + 1);
    const double fields = 8 * detector.x * detector.y * plan.binning * plan.binning;
    return lanes * (onGpu ? 1.125 : 1) *
               (4 * copies * rows * detector.x * (detector.z + 4) + fixed + result + plan.solverBytes(slices)) +
           fields;
}

/// Hands out the slabs, and lets their results through in order.
class Turns {
public:
    /// The next slab's number; nothing once a lane has failed.
    std::optional<int> take() {
        const std::scoped_lock lock(mutex_);
        return failure_ ? std::nullopt : std::optional(taken_++);
    }
    void inTurn(int slab, const std::function<void()>& write) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return failure_ || written_ == slab; });
        if (!failure_) {
            lock.unlock();
            write();
            lock.lock();
            ++written_;
            changed_.notify_all();
        }
    }
    void fail() {
        const std::scoped_lock lock(mutex_);
        failure_ = failure_ ? failure_ : std::current_exception();
        changed_.notify_all();
    }
    void rethrow() const {
        if (failure_) {
            std::rethrow_exception(failure_);
        }
    }

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    int taken_ = 0;
    int written_ = 0;
    std::exception_ptr failure_;
};

/// Leaves the slices, or their sinograms, in `result`.
void compute(Chain& chain, const Chain::Job& whole, io::Stack::Run slices, DeviceArray<float>& result,
             const Progress& progress) {
    const Plan& plan = *whole.plan;
    Chain::Job job = whole;
    if (job.shown == Shown::Volume) {
        job.block = {{0, 0, slices.first}, {plan.grid.shape.x, plan.grid.shape.y, slices.count}};
        chain.run(job, {result.resize(job.block.voxelCount()), 0, job.block.shape, job.block.corner}, progress);
        return;
    }
    // One row of every projection is a sinogram.
    const std::size_t size = static_cast<std::size_t>(plan.detector.x) * plan.detector.z;
    result.resize(size * slices.count);
    for (int slice = 0; slice < slices.count; ++slice) {
        job.block = {{0, plan.firstRow + slices.first + slice - job.slab->firstRow, 0},
                     {plan.detector.x, 1, plan.detector.z}};
        chain.run(job, {result.data() + size * slice, 0, job.block.shape, job.block.corner}, progress);
    }
}

/// A sinogram is of its own row, whatever the beam.
io::Stack::Run rowsFor(Plan plan, io::Stack::Run slices, Shown shown) {
    plan.beam.nearness = shown == Shown::Volume ? plan.beam.nearness : 0;
    return plan.rowsFor(slices);
}

} // namespace

Streaming streamingOf(const Backend& backend, const Plan& plan, std::optional<double> budget) {
    const bool onGpu = backend.device->isCuda();
    const int slices = plan.grid.shape.z;
    const int shared = plan.sharedRows();
    const double deviceBytes = backend.makeChain(backend.device)->memory();
    if (plan.isOneProblem()) {
        const double bytes = bytesOf(plan, shared, onGpu, 1, slices, 0);
        if (bytes > budget.value_or(std::max(deviceBytes, hostMemory()))) {
            throw InputError("This --method solves for all slices at once, which needs a --memory of " +
                             numberText(std::ceil(bytes / 0x1p20)) + "M. Binning needs less" +
                             (plan.isCone() ? "." : ", and so do fewer --slices."));
        }
        return {1, slices, 0, bytes};
    }
    const double least = bytesOf(plan, shared, onGpu, 1, 1, 0);
    if (budget && *budget < least) {
        throw InputError("--memory must be at least " + numberText(std::ceil(least / 0x1p20)) +
                         "M for one slice of this scan. Binning needs less.");
    }
    // A halo is read and computed for each slab, which must be thick enough to be worth it.
    const double worthwhile = bytesOf(plan, shared, onGpu, 1, std::max(shared, 2), 0);
    const double usual = std::min(std::max(0x1p32, 1.5 * worthwhile), std::min(deviceBytes, hostMemory()) / 2);
    const double bytes = std::max(least, std::min(budget.value_or(usual), deviceBytes));
    const int lanes =
        std::clamp(static_cast<int>(bytes / (1.5 * worthwhile)), 1, std::clamp(slices / 8, 1, onGpu ? 3 : 2));
    const double scratch = bytes > 2 * lanes * least ? std::min(bytes / lanes / 16, 0x1p26) : 0;
    int count = 1;
    const int most = shared > 0 || lanes == 1 ? slices : std::max(slices / (2 * lanes), 4);
    while (count < most && bytesOf(plan, shared, onGpu, lanes, count + 1, scratch) <= bytes) {
        ++count;
    }
    // The Fourier method takes slices in pairs.
    count -= count > 2 && count < slices ? count % 2 : 0;
    return {lanes, count, static_cast<std::size_t>(scratch), bytesOf(plan, shared, onGpu, lanes, count, scratch)};
}

std::map<std::string, double> stream(const Backend& backend, const Projections& scan, const Plan& plan,
                                     const Streaming& streaming, Shown shown,
                                     const std::function<void(std::span<const float>)>& sink,
                                     const Progress& progress) {
    const auto shared = std::make_shared<const Plan>(plan);
    const int total = plan.grid.shape.z;
    Turns turns;
    std::map<std::string, double> seconds;
    std::atomic<int> written = 0;
    // Only iterations take long enough to count within the slabs that are under way.
    const Progress withinSlabs = [&](std::string_view stage, double fraction) {
        const int underWay = std::min(streaming.lanes * streaming.slicesInSlab, total - written);
        progress("Reconstructing", (written + (stage == "Iterating" ? fraction * underWay : 0)) / total);
    };
    const auto runLane = [&] {
        const auto chain = backend.makeChain(backend.device);
        chain->scratchBytes = streaming.scratchBytes;
        DeviceArray<float> result(*backend.device);
        std::vector<float> copy;
        for (auto slab = turns.take(); slab && *slab * streaming.slicesInSlab < total; slab = turns.take()) {
            const int first = *slab * streaming.slicesInSlab;
            const io::Stack::Run slices{first, std::min(streaming.slicesInSlab, total - first)};
            const Stopwatch stopwatch;
            const Chain::Job job{std::make_shared<const Slab>(scan.read(rowsFor(plan, slices, shown), plan.binning)),
                                 shared,
                                 {},
                                 shown,
                                 plan.isFourier};
            const double read = stopwatch.seconds();
            compute(*chain, job, slices, result, withinSlabs);
            if (backend.device->isCuda()) {
                copy.resize(result.size());
                result.copyTo(copy.data());
            }
            const double computed = stopwatch.seconds();
            turns.inTurn(*slab, [&] {
                const Stopwatch writing;
                sink({backend.device->isCuda() ? copy.data() : result.data(), result.size()});
                seconds["read"] += read;
                seconds["reconstruct"] += computed - read;
                seconds["write"] += writing.seconds();
                written = first + slices.count;
                withinSlabs("Writing", 0);
            });
        }
    };
    {
        std::vector<std::jthread> lanes(streaming.lanes);
        for (auto& lane : lanes) {
            lane = std::jthread([&] {
                try {
                    runLane();
                } catch (...) {
                    turns.fail();
                }
            });
        }
    }
    turns.rethrow();
    return seconds;
}

} // namespace voxloom::reconstruct
