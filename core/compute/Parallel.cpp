#include "core/compute/Parallel.h"

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>

#include <optional>
#include <tbb/parallel_sort.h>

namespace voxloom {

// ThreadSanitizer cannot see how TBB's library hands work over, so under it each loop stays on its caller's thread.
#ifdef VOXLOOM_SERIAL_LOOPS
constexpr bool isSerial = true;
#else
constexpr bool isSerial = false;
#endif

void parallelFor(std::size_t count, const std::function<void(std::size_t, std::size_t)>& body, std::size_t grain) {
    if constexpr (!isSerial) {
        tbb::parallel_for(tbb::blocked_range<std::size_t>(0, count, grain),
                          [&](const tbb::blocked_range<std::size_t>& range) { body(range.begin(), range.end()); });
    } else if (count > 0) {
        body(0, count);
    }
}

void parallelForEach(std::size_t count, const std::function<void(std::size_t)>& work) {
    parallelFor(count, [&](std::size_t begin, std::size_t end) {
        for (std::size_t item = begin; item < end; ++item) {
            work(item);
        }
    });
}

void inParallel(std::initializer_list<std::function<void()>> jobs) {
    parallelForEach(jobs.size(), [&](std::size_t job) { std::data(jobs)[job](); });
}

std::size_t threadCount() {
    return tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
}

void sortInParallel(std::span<float> values) {
    if (isSerial || values.size() < fewItems) {
        std::ranges::sort(values);
    } else {
        tbb::parallel_sort(values);
    }
}

void limitThreads(int threads) {
    static std::optional<tbb::global_control> limit;
    limit.reset();
    if (threads > 0) {
        limit.emplace(tbb::global_control::max_allowed_parallelism, threads);
    }
}

} // namespace voxloom
