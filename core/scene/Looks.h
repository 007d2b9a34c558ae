#pragma once

#include "core/base/Parameters.h"

// The tables of how things are drawn.

namespace voxloom {

[[nodiscard]] ParameterTable volumeLook();
[[nodiscard]] ParameterTable reconstructionLook();
[[nodiscard]] ParameterTable scanLook();
[[nodiscard]] ParameterTable linesLook();
[[nodiscard]] ParameterTable segmentsLook();
[[nodiscard]] ParameterTable networkLook();
[[nodiscard]] ParameterTable modelLook();
[[nodiscard]] ParameterTable viewLook();

} // namespace voxloom
