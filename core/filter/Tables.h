#pragma once

#include "core/base/Parameters.h"

namespace voxloom::filter {

[[nodiscard]] ParameterTable filterParameters();

} // namespace voxloom::filter
