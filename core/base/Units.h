#pragma once

#include "core/base/Grid.h"

#include <optional>

// Units of length, by the names that a Grid has for them.

namespace voxloom {

/// One spelling for each unit of length; empty for a unit that is none, such as pixels or inches.
[[nodiscard]] std::string lengthUnitNamed(std::string_view name);
[[nodiscard]] std::string asciiUnit(const std::string& unit);
/// Zero if either unit is no length, unless they are the same.
[[nodiscard]] double inUnit(double length, const std::string& from, const std::string& to);
/// Nothing if the unit is not a length.
[[nodiscard]] std::optional<double> metresIn(const std::string& unit);
/// The same voxels in another unit; unchanged unless both are lengths.
[[nodiscard]] Grid inUnit(Grid grid, const std::string& unit);

} // namespace voxloom
