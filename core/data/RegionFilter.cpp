#include "core/data/RegionFilter.h"

#include "core/base/Error.h"
#include "core/base/Text.h"

namespace voxloom {

std::vector<ColumnLimits> limitsIn(const std::string& text) {
    std::vector<ColumnLimits> all;
    for (const auto& condition : split(text, ";")) {
        const auto sign = std::min(condition.find_first_of("<>="), condition.size());
        const auto end = std::min(condition.find_first_not_of("<>=", sign), condition.size());
        const auto relation = condition.substr(sign, end - sign);
        const auto number = parseNumber(trimmed(std::string_view(condition).substr(end)));
        ColumnLimits limits{std::string(trimmed(std::string_view(condition).substr(0, sign)))};
        constexpr std::array relations{"<", "<=", "=", "==", ">=", ">"};
        if (limits.column.empty() && sign == condition.size()) {
            continue;
        }
        if (!number || !std::isfinite(*number) || std::ranges::count(relations, relation) == 0) {
            throw InputError("--keep must be conditions such as volume>=10 or touches_border=0, with semicolons "
                             "between them, not '" +
                             condition + "'.");
        }
        const bool isStrict = !relation.ends_with('=');
        if (relation.front() != '<') {
            limits.low = isStrict ? std::nextafter(*number, limits.high) : *number;
        }
        if (relation.front() != '>') {
            limits.high = isStrict ? std::nextafter(*number, limits.low) : *number;
        }
        all.push_back(limits);
    }
    return all;
}

std::vector<bool> rowsWithin(const LabelTable& table, std::span<const ColumnLimits> limits) {
    std::vector<bool> kept;
    std::ranges::transform(table.rows, std::back_inserter(kept), [](const LabelRow& row) { return row.voxels > 0; });
    const auto columns = table.columns();
    for (const auto& [name, low, high] : limits) {
        const std::size_t column = std::ranges::find(columns, name) - columns.begin();
        if (column == columns.size()) {
            throw InputError("--keep names '" + name + "', but the columns are " + join(columns, ", ") + ".");
        }
        for (std::size_t row = 0; row < kept.size(); ++row) {
            kept[row] = kept[row] && table.valueOf(table.rows[row], column) >= low &&
                        table.valueOf(table.rows[row], column) <= high;
        }
    }
    return kept;
}

} // namespace voxloom
