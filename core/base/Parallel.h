#pragma once

#include <cstddef>
#include <functional>

namespace voxloom {

/// Calls `body(begin, end)` on all threads, for ranges that together cover [0, count).
void parallelFor(std::size_t count, const std::function<void(std::size_t, std::size_t)>& body);

/// Caps the threads that parallelFor uses; 0 lifts the cap.
void limitThreads(int threads);

} // namespace voxloom
