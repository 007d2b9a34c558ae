#pragma once

#include "core/base/Parameters.h"

namespace voxloom::classify {

[[nodiscard]] ParameterTable classifyParameters();

/// How many numbers of `painted` make one dab: its centre, its radius, the axis across its slice or 3, and its class.
inline constexpr int numbersInDab = 6;

} // namespace voxloom::classify
