#pragma once

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <span>

namespace voxloom {

/// Waking other threads takes longer than a simple loop over so many.
constexpr std::size_t fewItems = 16'384;

/// Calls `body(begin, end)` on all threads, for ranges that together cover [0, count). A range of up to `grain` items
/// is not divided.
void parallelFor(std::size_t count, const std::function<void(std::size_t, std::size_t)>& body, std::size_t grain = 1);

/// The same for items that are each a large job, however few they are.
void parallelForEach(std::size_t count, const std::function<void(std::size_t)>& work);

/// Does jobs that are independent of each other at the same time.
void inParallel(std::initializer_list<std::function<void()>> jobs);

/// How many threads parallelFor may use.
[[nodiscard]] std::size_t threadCount();

void sortInParallel(std::span<float> values);

/// Caps the threads that parallelFor uses; 0 lifts the cap.
void limitThreads(int threads);

} // namespace voxloom
