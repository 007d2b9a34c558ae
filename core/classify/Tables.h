#pragma once

#include "core/base/Parameters.h"

namespace voxloom::classify {

[[nodiscard]] ParameterTable classifyParameters();

} // namespace voxloom::classify
