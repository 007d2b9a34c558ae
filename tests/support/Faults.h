#pragma once

#include "core/Backend.h"

namespace voxloom::test {

/// Leaves an error with CUDA's runtime, which this thread's next launch reports. The GPU itself is not touched.
void failNextLaunch();

/// Has a kernel read an address that is not there, which ends CUDA for the process, and throws its DeviceError.
/// A driver may leave OpenGL stalled afterwards, for other programs too.
void faultGpu(const Backend& backend);

} // namespace voxloom::test
