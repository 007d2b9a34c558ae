#pragma once

#include "core/base/Error.h"

#include <vector>

namespace voxloom::io {

using NumberTable = std::vector<std::vector<double>>;

/// The rows of numbers in a TextTable, all of one length, without a data frame's untitled row numbers. If its titles
/// are these names in another order, the columns are put in the order of the names.
[[nodiscard]] NumberTable readNumberTable(const Path& path, const std::vector<std::string>& names = {});
/// A row or a column of numbers. Of several columns, it is the one titled as angles or shifts, or that after the rows'
/// numbers.
[[nodiscard]] std::vector<double> readNumberList(const Path& path);
/// A tractogram's weights, in a row or a column, which may be millions long. None may be negative.
[[nodiscard]] std::vector<double> readWeights(const Path& path);
[[nodiscard]] NumberTable transposed(const NumberTable& table);

/// A CSV cell that spreadsheets read as this text, and never as a formula.
[[nodiscard]] std::string csvText(const std::string& text);

} // namespace voxloom::io
