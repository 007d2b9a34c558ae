#pragma once

#include "core/base/Parameters.h"

namespace voxloom::measure {

[[nodiscard]] ParameterTable measureParameters();

} // namespace voxloom::measure
