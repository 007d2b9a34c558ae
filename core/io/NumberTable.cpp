#include "core/io/NumberTable.h"

#include "core/base/Text.h"
#include "core/io/InputFile.h"
#include "core/io/PointList.h"

#include <limits>

namespace voxloom::io {
namespace {

void replaceAll(std::string& text, std::string_view from, std::string_view to) {
    for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
        text.replace(at, from.size(), to);
    }
}

std::vector<std::string> cellsOf(std::string line) {
    line.erase(std::min(line.find_first_of("#%"), line.size()));
    replaceAll(line, "\xEF\xBB\xBF", "");  // byte-order mark
    replaceAll(line, "\xC2\xA0", " ");     // no-break space
    replaceAll(line, "\xE2\x88\x92", "-"); // minus sign
    std::erase(line, '"');
    // Commas inside cells that something else separates are decimal commas.
    const auto cells = split(line, "; \t");
    const bool decimalCommas = cells.size() > 1 && std::ranges::all_of(cells, [](const std::string& cell) {
                                   return std::ranges::count(cell, ',') <= 1 && cell.find('.') == std::string::npos &&
                                          cell.front() != ',' && cell.back() != ',';
                               });
    if (decimalCommas) {
        std::ranges::replace(line, ',', '.');
    }
    return split(line, ",; \t");
}

struct Row {
    int lineNumber = 0;
    std::vector<std::string> cells;
    /// Than commas.
    bool hasOtherSeparators = false;
};

struct TextTable {
    /// The last line above the numbers, in lower case.
    std::vector<std::string> titles;
    std::vector<Row> rows;
};

TextTable readRaggedTable(const Path& path) {
    InputFile file(path);
    TextTable table;
    int lineNumber = 0;
    while (const auto text = file.readLine()) {
        if (text->find('\0') != std::string::npos) {
            file.fail("is not plain text. If it is UTF-16, save it as UTF-8.");
        }
        lineNumber += text->empty() ? 1 : 0;
        for (const auto& line : split(*text, "\r")) {
            ++lineNumber;
            auto cells = cellsOf(line);
            // A first row with one bad cell must be refused, and not passed over as a title.
            const auto numbers =
                std::ranges::count_if(cells, [](const std::string& cell) { return parseNumber(cell).has_value(); });
            if (!cells.empty() && table.rows.empty() && !parseNumber(cells.front()) &&
                2 * numbers <= std::ssize(cells) && numbers < 3) {
                table.titles = cellsOf(lowerCase(line));
            } else if (!cells.empty()) {
                table.rows.push_back(
                    {lineNumber, std::move(cells), split(line.substr(0, line.find_first_of("#%")), "; \t").size() > 1});
            }
        }
    }
    if (table.rows.empty()) {
        file.fail("holds no rows of numbers.");
    }
    return table;
}

/// Whether rows such as "1,30" and "2,60" are numbered ones, and not decimal commas as in "1,0" and "2,0".
bool areNumbered(const std::vector<Row>& rows) {
    const auto first = [](const Row& row) { return parseNumber(row.cells.front()).value_or(0); };
    const auto breaksCount = [&](const Row& row, const Row& next) { return first(next) != first(row) + 1; };
    const auto isPair = [](const Row& row) {
        return row.cells.size() == 2 && (row.cells[1] == "0" || !row.cells[1].starts_with('0'));
    };
    return std::ranges::all_of(rows, isPair) && std::ranges::adjacent_find(rows, breaksCount) == rows.end() &&
           std::ranges::any_of(rows, [&](const Row& row) { return row.cells[1] != rows.front().cells[1]; });
}

/// Mends a single column that has been split at its decimal commas.
void joinDecimalCommas(TextTable& table) {
    const auto mayBeOneNumber = [](const Row& row) {
        return !row.hasOtherSeparators && row.cells.size() <= 2 && parseNumber(join(row.cells, ".")).has_value();
    };
    if (table.rows.size() > 1 && std::ranges::all_of(table.rows, mayBeOneNumber) &&
        (table.titles.size() == 1 || (table.titles.empty() && !areNumbered(table.rows)))) {
        for (Row& row : table.rows) {
            row.cells = {join(row.cells, ".")};
        }
    }
}

TextTable readTextTable(const Path& path) {
    auto table = readRaggedTable(path);
    joinDecimalCommas(table);
    for (const auto& [number, cells, hasOtherSeparators] : table.rows) {
        if (const auto expected = table.rows.front().cells.size(); cells.size() != expected) {
            throw InputError(path, "has " + std::to_string(cells.size()) + " values on line " + std::to_string(number) +
                                       ", but " + std::to_string(expected) + " on the lines before.");
        }
    }
    return table;
}

double numberIn(const Row& row, std::size_t column, const Path& path) {
    if (const auto value = parseNumber(row.cells.at(column))) {
        return *value;
    }
    throw InputError(path, "has '" + row.cells[column].substr(0, 40) + "' on line " + std::to_string(row.lineNumber) +
                               ", where a number should be.");
}

std::vector<double> numbersIn(const Row& row, std::size_t count, const Path& path) {
    if (row.cells.size() < count) {
        throw InputError(path, "has " + std::to_string(row.cells.size()) + " values on line " +
                                   std::to_string(row.lineNumber) + ", where " + std::to_string(count) +
                                   " are needed.");
    }
    std::vector<double> numbers(count);
    for (std::size_t column = 0; column < count; ++column) {
        numbers[column] = numberIn(row, column, path);
    }
    return numbers;
}

} // namespace

NumberTable readNumberTable(const Path& path) {
    NumberTable table;
    for (const auto& row : readTextTable(path).rows) {
        table.push_back(numbersIn(row, row.cells.size(), path));
    }
    return table;
}

NumberTable readNumberColumns(const Path& path, std::size_t count) {
    NumberTable table;
    for (const auto& row : readRaggedTable(path).rows) {
        table.push_back(numbersIn(row, count, path));
    }
    return table;
}

std::vector<glm::dvec3> readPointList(const Path& path) {
    const auto table = readTextTable(path);
    const auto& titles = table.titles;
    const auto& rows = table.rows;
    const auto width = rows.front().cells.size();
    std::array<std::size_t, 3> columns{0, 1, 2};
    const std::array<std::string, 3> names{"x", "y", "z"};
    if (titles.size() <= width &&
        std::ranges::all_of(names, [&](const std::string& name) { return std::ranges::count(titles, name) == 1; })) {
        // Data frames are saved with a first column of row numbers, which has no title.
        const auto untitled = width - titles.size() == 1 ? 1 : 0;
        std::ranges::transform(names, columns.begin(), [&](const std::string& name) {
            return std::ranges::find(titles, name) - titles.begin() + untitled;
        });
    }
    std::vector<glm::dvec3> points;
    for (const auto& row : rows) {
        glm::dvec3 point(std::numeric_limits<double>::quiet_NaN());
        if (width >= 3) {
            point = {numberIn(row, columns[0], path), numberIn(row, columns[1], path), numberIn(row, columns[2], path)};
        }
        if (!std::isfinite(point.x + point.y + point.z)) {
            throw InputError(path, "needs x, y and z in every row, but line " + std::to_string(row.lineNumber) +
                                       " lacks them.");
        }
        points.push_back(point);
    }
    return points;
}

NumberTable transposed(const NumberTable& table) {
    NumberTable result(table.empty() ? 0 : table.front().size());
    for (const auto& row : table) {
        for (std::size_t column = 0; column < result.size(); ++column) {
            result[column].push_back(row[column]);
        }
    }
    return result;
}

std::string csvText(const std::string& text) {
    std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "'" + text : text;
    if (cell.find_first_of(",\"\n\r") == std::string::npos) {
        return cell;
    }
    replaceAll(cell, "\"", "\"\"");
    return '"' + cell + '"';
}

} // namespace voxloom::io
