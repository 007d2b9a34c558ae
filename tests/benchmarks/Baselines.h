#pragma once

#include "core/reconstruct/maths/Views.h"
#include "core/trace/maths/PoseSearch.h"

// The plain ways of doing an engine's work on the GPU. They exist only in a build with CUDA.

namespace voxloom::test {

/// One tracer's steps, with a launch for each search and its costs read back for the host to pick from.
[[nodiscard]] Pose stepByReadingBack(Device& device, const trace::Field& field, Pose pose, int steps);

/// A slice, whose side is a multiple of 32, from a filtered row for each view. `timed` is given the launch to run.
[[nodiscard]] Volume backprojectByFetching(Device& device, std::span<const float> filtered,
                                           std::span<const reconstruct::View> views, int side,
                                           const std::function<void(const std::function<void()>&)>& timed);

} // namespace voxloom::test
