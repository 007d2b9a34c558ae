#include "core/io/projections/TiltAngles.h"

#include "core/base/Text.h"
#include "core/io/InputFile.h"
#include "core/io/text/NumberTable.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>

namespace voxloom::io {
namespace {

/// Each section [ZValue = N] describes image N of the stack, in lines of the form KEY = VALUE.
std::vector<double> readMdoc(const Path& path) {
    InputFile file(path);
    std::map<double, std::optional<double>> angles;
    std::optional<double>* current = nullptr;
    for (const auto& line : split(replaced(file.readText(), "\xEF\xBB\xBF", ""), "\r\n")) {
        const auto words = split(lowerCase(line), "[=]");
        const double number = words.size() == 2 ? parseNumber(replaced(words[1], ",", ".")).value_or(NAN) : NAN;
        if (line.starts_with('[')) {
            const bool isImage = std::isfinite(number) && words[0] == "zvalue";
            current = isImage ? &angles[number] : nullptr;
        } else if (current != nullptr && std::abs(number) < 1e9 && words[0] == "tiltangle") {
            *current = number;
        }
    }
    if (angles.empty()) {
        file.fail("describes no tilt series: it has no [ZValue] section.");
    }
    std::vector<double> ordered;
    for (const auto& [image, angle] : angles) {
        if (!angle) {
            file.fail("has no TiltAngle for ZValue " + numberText(image) + ".");
        }
        ordered.push_back(*angle);
    }
    return ordered;
}

} // namespace

Path tiltFileOf(const Path& stack) {
    constexpr std::array formats{".mrc", ".mrcs", ".st", ".ali", ".preali", ".tif", ".tiff"};
    if (std::ranges::count(formats, formatOf(stack)) == 0) {
        return {};
    }
    const auto stem = stemOf(stack);
    std::vector<std::string> names{stem + ".tlt", stem + ".rawtlt", stack.filename().string() + ".mdoc",
                                   stem + ".mdoc"};
    // IMOD names the stacks that it makes of a series by adding to that name.
    for (const std::string_view suffix : {"_ali", "_preali", "_st", "_fixed", "_aligned"}) {
        if (stem.ends_with(suffix)) {
            const auto series = stem.substr(0, stem.size() - suffix.size());
            names.insert(names.end(), {series + ".tlt", series + ".rawtlt"});
        }
    }
    for (const auto& name : names) {
        if (std::error_code error; std::filesystem::exists(stack.parent_path() / name, error)) {
            return stack.parent_path() / name;
        }
    }
    return {};
}

bool isTiltFile(const Path& path) {
    return std::ranges::count(std::array{".tlt", ".rawtlt", ".mdoc"}, formatOf(path)) > 0;
}

std::vector<double> readAngles(const Path& path) {
    return formatOf(path) == ".mdoc" ? readMdoc(path) : readNumberList(path);
}

} // namespace voxloom::io
