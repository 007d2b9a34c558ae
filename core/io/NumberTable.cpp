#include "core/io/NumberTable.h"

#include "core/base/Text.h"
#include "core/io/InputFile.h"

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

} // namespace

NumberTable readNumberTable(const Path& path) {
    InputFile file(path);
    NumberTable table;
    int lineNumber = 0;
    while (const auto text = file.readLine()) {
        if (text->find('\0') != std::string::npos) {
            file.fail("is not plain text. If it is UTF-16, save it as UTF-8.");
        }
        lineNumber += text->empty() ? 1 : 0;
        for (const auto& line : split(*text, "\r")) {
            ++lineNumber;
            const auto cells = cellsOf(line);
            if (cells.empty() || (table.empty() && !parseNumber(cells.front()))) {
                continue;
            }
            auto& row = table.emplace_back();
            for (const auto& cell : cells) {
                const auto value = parseNumber(cell);
                if (!value) {
                    file.fail("has '" + cell.substr(0, 40) + "' on line " + std::to_string(lineNumber) +
                              ", where a number should be.");
                }
                row.push_back(*value);
            }
            if (row.size() != table.front().size()) {
                file.fail("has " + std::to_string(row.size()) + " values on line " + std::to_string(lineNumber) +
                          ", but " + std::to_string(table.front().size()) + " on the lines before.");
            }
        }
    }
    if (table.empty()) {
        file.fail("holds no rows of numbers.");
    }
    return table;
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
