#pragma once

#include "core/base/Parameters.h"

namespace voxloom::track {

/// How a scan or an FOD is read and fitted.
[[nodiscard]] ParameterTable scanParameters();
/// What counts as a peak. They are also part of trackParameters().
[[nodiscard]] ParameterTable peakParameters();
[[nodiscard]] ParameterTable trackParameters();
/// The part of a tractogram that is used.
[[nodiscard]] ParameterTable dissectParameters();

} // namespace voxloom::track
