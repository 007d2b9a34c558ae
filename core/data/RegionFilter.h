#pragma once

#include "core/data/Labels.h"

namespace voxloom {

/// The values that one column may have, with both ends.
struct ColumnLimits {
    std::string column;
    double low = -std::numeric_limits<double>::infinity();
    double high = std::numeric_limits<double>::infinity();
};

/// From conditions such as "volume>=10;touches_border=0". Throws InputError, naming --keep, for any other text.
[[nodiscard]] std::vector<ColumnLimits> limitsIn(const std::string& text);
/// For each row, whether it has voxels and meets all limits. Throws InputError for a column that the table lacks.
[[nodiscard]] std::vector<bool> rowsWithin(const LabelTable& table, std::span<const ColumnLimits> limits);

} // namespace voxloom
