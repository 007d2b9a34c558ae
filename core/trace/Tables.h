#pragma once

#include "core/base/Parameters.h"

#include <array>

namespace voxloom::trace {

/// In voxels, for the lengths that are not set.
inline constexpr std::array<std::pair<const char*, double>, 5> usualLengths{
    {{"min-radius", 0.8}, {"max-radius", 16}, {"gap", 6}, {"min-branch", 4}, {"min-piece", 30}}};

[[nodiscard]] ParameterTable traceParameters();
/// Of those: `max-cost`, or its default for the cost that is chosen.
[[nodiscard]] float greatestCostIn(const Parameters& parameters);
/// For a network from a file.
[[nodiscard]] ParameterTable networkParameters();

} // namespace voxloom::trace
