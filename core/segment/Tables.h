#pragma once

#include "core/base/Grid.h"
#include "core/base/Parameters.h"

namespace voxloom::segment {

[[nodiscard]] ParameterTable segmentParameters();

/// With the preset's values, and those that follow from the others, wherever none was set.
[[nodiscard]] Parameters withDefaults(Parameters parameters, const Grid& grid);

/// Unsets all that a preset decides.
void yieldToPreset(Parameters& parameters);

} // namespace voxloom::segment
