#include "core/io/Folders.h"

#include "core/base/Text.h"
#include "core/io/image/VolumeFormats.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <optional>

namespace voxloom::io {
namespace {

constexpr const char* digits = "0123456789";

/// With each run of digits padded, so that slice 9 sorts before slice 10.
std::string naturalKey(const Path& file) {
    std::string key;
    std::string run;
    for (const char letter : lowerCase(file.filename().string()) + '\n') {
        if (letter >= '0' && letter <= '9') {
            run += letter;
        } else {
            key += std::string(run.empty() ? 0 : 64 - std::min<std::size_t>(run.size(), 64), '0') + run + letter;
            run.clear();
        }
    }
    return key;
}

/// The runs of digits in a name; or with `asDecimals`, the numbers with their signs and fractions.
std::vector<double> numbersIn(const Path& file, bool asDecimals) {
    const auto name = file.stem().string();
    std::vector<double> numbers;
    for (auto first = name.find_first_of(digits); first != std::string::npos;) {
        auto end = name.find_first_not_of(digits, first);
        if (asDecimals && end != std::string::npos && name[end] == '.') {
            end = name.find_first_not_of(digits, end + 1);
        }
        const double sign = asDecimals && first > 0 && name[first - 1] == '-' ? -1 : 1;
        numbers.push_back(sign * parseNumber(name.substr(first, end - first)).value_or(0));
        first = name.find_first_of(digits, end);
    }
    return numbers;
}

/// The numbering by one of the numbers in the names, and how many gaps and repeats it has.
std::optional<std::pair<Numbering, std::size_t>> numberedBy(const std::vector<Path>& files, std::size_t field,
                                                            bool asDecimals, const std::string& noun) {
    std::multimap<double, Path> sorted;
    std::vector<Path> strays;
    for (const auto& file : files) {
        if (const auto numbers = numbersIn(file, asDecimals); field < numbers.size()) {
            sorted.emplace(numbers[field], file);
        } else {
            strays.push_back(file);
        }
    }
    std::vector<float> steps;
    for (auto next = sorted.begin(); next != sorted.end(); ++next) {
        if (const double step = next == sorted.begin() ? 0 : next->first - std::prev(next)->first; step > 0) {
            steps.push_back(static_cast<float>(step));
        }
    }
    if (steps.empty() || strays.size() > sorted.size()) {
        return std::nullopt;
    }
    const double step = quantileOf(steps, 0.25);
    Numbering numbering;
    std::size_t faults = strays.size();
    numbering.fault =
        faults > 0 ? "has " + strays.front().filename().string() + " among its numbered " + noun + "s" : "";
    double last = 0;
    for (const auto& [number, file] : sorted) {
        // Positions in a name are rounded, so a step may be a little off.
        const double advance = numbering.files.empty() ? 1 : std::round((number - last) / step);
        if (advance != 1 && faults++ == 0) {
            const auto both = numbering.files.back().filename().string() + " and " + file.filename().string();
            numbering.fault = advance > 1 ? join({"has no", noun, "between", both}, " ")
                                          : join({"has one", noun, "twice, as", both}, " ");
        }
        numbering.places.push_back(numbering.places.empty() ? 0 : numbering.places.back() + advance);
        numbering.files.push_back(file);
        last = number;
    }
    return std::pair(std::move(numbering), faults);
}

} // namespace

std::vector<Path> filesIn(const Path& folder) {
    std::vector<std::pair<std::string, Path>> keyed;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
        // macOS leaves a hidden "._" file beside each one that it copies.
        if (entry.is_regular_file() && !entry.path().filename().string().starts_with('.')) {
            keyed.emplace_back(naturalKey(entry), entry);
        }
    }
    if (error) {
        throw InputError(folder, "cannot be read: " + error.message() + ".");
    }
    std::ranges::sort(keyed);
    std::vector<Path> files(keyed.size());
    std::ranges::transform(keyed, files.begin(), [](const auto& entry) { return entry.second; });
    return files;
}

std::vector<Path> filesBelow(const Path& folder) {
    constexpr std::size_t mostEntries = 5'000'000;
    std::vector<Path> files;
    std::error_code error;
    std::size_t entries = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(
             folder, std::filesystem::directory_options::skip_permission_denied, error)) {
        if (++entries > mostEntries) {
            throw InputError(folder,
                             "holds more than " + countText(mostEntries) + " files. Name the folder of one image.");
        }
        if (entry.is_regular_file(error)) {
            files.push_back(entry);
        }
    }
    std::ranges::sort(files);
    return files;
}

std::vector<Path> tiffFilesIn(const Path& folder) {
    auto files = filesIn(folder);
    std::erase_if(files, std::not_fn(isTiffName));
    return files;
}

std::string seriesNameOf(const Path& file) {
    return join(split(lowerCase(file.stem().string()), "0123456789_-+. "), " ");
}

void sortAsNumbered(std::vector<Path>& files) {
    const auto isAlike = [&](const Path& file) {
        return file.parent_path() == files.front().parent_path() && seriesNameOf(file) == seriesNameOf(files.front());
    };
    // Most locales sort without punctuation, and so put part10.tif even before part1.tif.
    const auto bare = [](const Path& file) { return join(split(file.filename().string(), "_-. "), ""); };
    const bool isDescending = std::ranges::is_sorted(files, std::greater(), naturalKey);
    if (std::ranges::all_of(files, isAlike) && !isDescending &&
        (std::ranges::is_sorted(files) || std::ranges::is_sorted(files, {}, bare))) {
        std::ranges::stable_sort(files, {}, naturalKey);
    }
}

Numbering numberingOf(std::vector<Path> files, const std::string& noun) {
    std::optional<std::pair<Numbering, std::size_t>> best;
    const std::size_t fields = files.empty() ? 0 : numbersIn(files[files.size() / 2], false).size();
    for (const bool asDecimals : {false, true}) {
        for (std::size_t field = 0; field < fields; ++field) {
            if (auto found = numberedBy(files, field, asDecimals, noun);
                found && (!best || found->second < best->second)) {
                best = std::move(found);
            }
        }
    }
    return best ? best->first : Numbering{std::move(files)};
}

} // namespace voxloom::io
