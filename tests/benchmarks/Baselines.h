#pragma once

#include "core/base/Device.h"
#include "core/trace/maths/Spider.h"

// The plain ways of doing an engine's work on the GPU. They exist only in a build with CUDA.

namespace voxloom::test {

/// One tracer's steps, with a launch for each search and its costs read back for the host to pick from.
[[nodiscard]] trace::Pose stepByReadingBack(Device& device, const trace::Field& field, trace::Pose pose, int steps);

} // namespace voxloom::test
