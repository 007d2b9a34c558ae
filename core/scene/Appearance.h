#pragma once

#include "core/pipeline/Export.h"

// The tables of how things are drawn.

namespace voxloom {

[[nodiscard]] ParameterTable appearanceOf(DataKind kind);

[[nodiscard]] ParameterTable regionAppearance();
[[nodiscard]] ParameterTable volumeAppearance();
[[nodiscard]] ParameterTable reconstructionAppearance();
[[nodiscard]] ParameterTable scanAppearance();
[[nodiscard]] ParameterTable linesAppearance();
[[nodiscard]] ParameterTable segmentsAppearance();
[[nodiscard]] ParameterTable labelsAppearance();
[[nodiscard]] ParameterTable classifierAppearance();
[[nodiscard]] ParameterTable networkAppearance();
[[nodiscard]] ParameterTable modelAppearance();
[[nodiscard]] ParameterTable viewAppearance();

} // namespace voxloom
