#include "core/io/text/LookUpTable.h"

#include "core/base/Text.h"
#include "core/io/text/TextTable.h"
#include <cmath>

namespace voxloom::io {

std::map<std::int64_t, std::string> readLabelNames(const Path& path) {
    std::map<std::int64_t, std::string> names;
    for (const auto& cells : cellsByLineIn(path)) {
        const auto number = cells.empty() ? std::nullopt : parseNumber(cells.front());
        const auto name =
            std::ranges::find_if(cells, [](const std::string& cell) { return !cell.empty() && !parseNumber(cell); });
        if (number && std::abs(*number) < 9e18 && *number == std::round(*number) && name != cells.end()) {
            // Some files have a tab before the name, and spaces between that and its colour.
            const auto words = split(*name, " ");
            const bool hasColour = words.size() > 3 && parseNumbers(join({words.begin() + 1, words.end()}, " "));
            names.emplace(std::llround(*number), hasColour ? words.front() : *name);
        }
    }
    return !names.empty() ? names : throw InputError(path, "has no row with a label's number and then its name.");
}

} // namespace voxloom::io
