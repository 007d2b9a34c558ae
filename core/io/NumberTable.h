#pragma once

#include "core/base/Error.h"

#include <vector>

namespace voxloom::io {

using NumberTable = std::vector<std::vector<double>>;

/// The rows of numbers in a text file, all of one length, however they were saved: with spaces, tabs, commas or
/// semicolons, any line ending, a byte-order mark, quotes, comments, blank lines, or titles above the numbers.
[[nodiscard]] NumberTable readNumberTable(const Path& path);
/// The first so many numbers of each row, whatever follows them.
[[nodiscard]] NumberTable readNumberColumns(const Path& path, std::size_t count);

[[nodiscard]] NumberTable transposed(const NumberTable& table);

/// A CSV cell that spreadsheets read as this text, and never as a formula.
[[nodiscard]] std::string csvText(const std::string& text);

} // namespace voxloom::io
