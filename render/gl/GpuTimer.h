#pragma once

#include <functional>

namespace voxloom::render {

/// How long the GPU takes over the GL calls that `draw` makes, by a timer query. It waits for them.
[[nodiscard]] double gpuMillisecondsOf(const std::function<void()>& draw);

} // namespace voxloom::render
