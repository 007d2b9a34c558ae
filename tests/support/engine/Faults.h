#pragma once

namespace voxloom::test {

/// Leaves an error with CUDA's runtime, which this thread's next launch reports. The GPU itself is not touched.
void failNextLaunch();

} // namespace voxloom::test
