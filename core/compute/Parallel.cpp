#include "core/compute/Parallel.h"

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_for_each.h>

#include <optional>

namespace voxloom {

void parallelFor(std::size_t count, const std::function<void(std::size_t, std::size_t)>& body) {
    tbb::parallel_for(tbb::blocked_range<std::size_t>(0, count),
                      [&](const tbb::blocked_range<std::size_t>& range) { body(range.begin(), range.end()); });
}

void inParallel(std::initializer_list<std::function<void()>> jobs) {
    tbb::parallel_for_each(jobs, [](const auto& job) { job(); });
}

void limitThreads(int threads) {
    static std::optional<tbb::global_control> limit;
    limit.reset();
    if (threads > 0) {
        limit.emplace(tbb::global_control::max_allowed_parallelism, threads);
    }
}

} // namespace voxloom
