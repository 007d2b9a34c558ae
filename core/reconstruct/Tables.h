#pragma once

#include "core/base/Parameters.h"

namespace voxloom::reconstruct {

/// Those of the stage Load say how the scan's files are read.
[[nodiscard]] ParameterTable reconstructParameters();

} // namespace voxloom::reconstruct
