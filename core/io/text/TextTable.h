#pragma once

#include "core/base/Error.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace voxloom::io {

/// A table of text, however it was saved or typed: CSV with commas, semicolons or tabs, or columns with spaces between
/// them. It may have any line ending, a byte-order mark, quotes, comments, empty rows and columns, and titles.
class TextTable {
public:
    struct Row {
        int line = 0;
        std::vector<std::string> cells;
    };

    /// Throws InputError unless there is a row of numbers. The column `mayBeEmpty` stays even if no row fills it.
    explicit TextTable(const Path& path, std::optional<std::size_t> mayBeEmpty = std::nullopt);

    [[nodiscard]] const Path& path() const { return path_; }
    [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
    /// The lines and comments above the rows, in lower case and without a comment's mark.
    [[nodiscard]] const std::vector<std::string>& preamble() const { return preamble_; }
    /// All lines that are comments, as they stand.
    [[nodiscard]] const std::vector<std::string>& comments() const { return comments_; }
    /// The lines of the preamble that have a title for each column, the nearest to the rows first.
    [[nodiscard]] const std::vector<std::vector<std::string>>& titleRows() const { return titleRows_; }
    [[nodiscard]] std::size_t width() const { return width_; }

    /// Throws InputError for a row whose cells may not lie in their columns.
    void requireEvenRows() const;
    /// Throws InputError, naming the line, for a cell that is missing, is no number, or could be two numbers.
    [[nodiscard]] double numberAt(const Row& row, std::size_t column) const;
    /// Whether a column numbers the rows, from 0 or from 1.
    [[nodiscard]] bool countsRows(std::size_t column) const;

private:
    void findTitles();
    void dropEmptyColumns(std::optional<std::size_t> kept);
    void findDecimalMark();

    Path path_;
    /// A space stands for any run of spaces and tabs.
    char separator_ = ' ';
    std::vector<Row> rows_;
    std::vector<std::string> preamble_;
    std::vector<std::string> comments_;
    std::vector<std::vector<std::string>> titleRows_;
    std::size_t width_ = 0;
    /// What the cells show to be the decimal mark, if they do.
    std::optional<char> decimalMark_;
};

/// The lines of such a file that are neither empty nor comments, each as its cells.
[[nodiscard]] std::vector<std::vector<std::string>> cellsByLineIn(const Path& path);

/// The words of a title without its unit: "position" and "x" for "position_x (mm)".
[[nodiscard]] std::vector<std::string> wordsOfTitle(const std::string& title);

} // namespace voxloom::io
