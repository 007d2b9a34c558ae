#include "core/io/text/NumberTable.h"

#include "core/base/Text.h"
#include "core/io/InputFile.h"
#include "core/io/text/TextTable.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace voxloom::io {
namespace {

/// The columns of values, in the order of the names if the titles have those.
std::vector<std::size_t> columnsOf(const TextTable& table, const std::vector<std::string>& names) {
    const auto& titleRows = table.titleRows();
    const bool isIndexed = !titleRows.empty() && titleRows.front().front().empty() && table.countsRows(0);
    std::vector<std::size_t> columns(table.width() - (isIndexed && table.width() > 1 ? 1 : 0));
    std::iota(columns.begin(), columns.end(), table.width() - columns.size());
    for (const auto& titles : titleRows) {
        std::vector<std::size_t> named;
        for (const auto& name : names) {
            std::ranges::copy_if(columns, std::back_inserter(named), [&](std::size_t column) {
                const auto words = wordsOfTitle(titles[column]);
                const auto title = join(words, "");
                return name == "b" ? title == "b" || title.starts_with("bval") : title.ends_with(name);
            });
        }
        if (!names.empty() && named.size() == names.size()) {
            return named;
        }
    }
    return columns;
}

std::size_t listColumnOf(const TextTable& table) {
    for (const auto& titles : table.titleRows()) {
        for (const auto* word : {"shift", "angle", "theta", "tilt"}) {
            const auto has = [&](const std::string& title) { return title.find(word) != std::string::npos; };
            if (std::ranges::count_if(titles, has) == 1) {
                return std::ranges::find_if(titles, has) - titles.begin();
            }
        }
    }
    if (table.width() > 2 || (table.width() == 2 && !table.countsRows(0))) {
        throw InputError(table.path(), "has " + std::to_string(table.width()) +
                                           " columns, where one number for each projection is needed. Give the right "
                                           "column the title 'angle' or 'shift'.");
    }
    return table.width() - 1;
}

} // namespace

NumberTable readNumberTable(const Path& path, const std::vector<std::string>& names) {
    const TextTable text(path);
    text.requireEvenRows();
    const auto columns = columnsOf(text, names);
    NumberTable table;
    for (const auto& row : text.rows()) {
        std::ranges::transform(columns, std::back_inserter(table.emplace_back()),
                               [&](std::size_t column) { return text.numberAt(row, column); });
    }
    return table;
}

std::vector<double> readNumberList(const Path& path) {
    const TextTable table(path);
    table.requireEvenRows();
    const bool isRow = table.rows().size() == 1;
    const std::size_t column = isRow ? 0 : listColumnOf(table);
    std::vector<double> numbers(isRow ? table.width() : table.rows().size());
    for (std::size_t place = 0; place < numbers.size(); ++place) {
        numbers[place] = table.numberAt(table.rows()[isRow ? 0 : place], isRow ? place : column);
    }
    if (!std::ranges::all_of(numbers, [](double number) { return std::abs(number) < 1e9; })) {
        throw InputError(path, "has a value that is not a finite number.");
    }
    return numbers;
}

std::vector<double> readWeights(const Path& path) {
    std::vector<double> weights;
    const std::string whole = InputFile(path).readText();
    for (std::string_view text = std::string_view(whole).substr(whole.starts_with("\xEF\xBB\xBF") ? 3 : 0);
         !text.empty();) {
        const auto word = text.substr(0, text.find_first_of(text.starts_with('#') ? "\r\n" : " \t,;\r\n"));
        text.remove_prefix(std::min(word.size() + 1, text.size()));
        const auto number = parseNumber(word);
        if (number && *number >= 0 && *number < 1e30) {
            weights.push_back(*number);
        } else if (!word.empty() && !word.starts_with('#') && (number || !weights.empty())) {
            throw InputError(path, "has '" + std::string(word.substr(0, 20)) + "' as its weight number " +
                                       std::to_string(weights.size() + 1) + ", which is no number from 0 up.");
        }
    }
    return !weights.empty() ? weights : throw InputError(path, "holds no weights.");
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
    const std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "'" + text : text;
    return cell.find_first_of(",\"\n\r") == std::string::npos ? cell : '"' + replaced(cell, "\"", "\"\"") + '"';
}

} // namespace voxloom::io
