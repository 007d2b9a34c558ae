#include "core/base/Text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace voxloom {

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const auto first = text.find_first_not_of(blanks);
    return first == std::string_view::npos ? std::string_view{}
                                           : text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lowerCase(std::string_view text) {
    std::string result(text);
    std::ranges::transform(result, result.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
    return result;
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
    std::vector<std::string> pieces;
    for (std::size_t begin = 0; begin < text.size();) {
        const auto end = std::min(text.find_first_of(separators, begin), text.size());
        if (const auto piece = trimmed(text.substr(begin, end - begin)); !piece.empty()) {
            pieces.emplace_back(piece);
        }
        begin = end + 1;
    }
    return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
    std::string result;
    for (const auto& piece : pieces) {
        result.append(&piece == pieces.data() ? "" : separator).append(piece);
    }
    return result;
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
    std::string result;
    for (auto place = text.find(from); place != std::string_view::npos; place = text.find(from)) {
        result.append(text.substr(0, place)).append(to);
        text.remove_prefix(place + from.size());
    }
    return result.append(text);
}

std::optional<double> parseNumber(std::string_view text) {
    text = trimmed(text);
    if (text.starts_with('+')) {
        text.remove_prefix(1);
    }
    double value = 0;
    const char* end = std::to_address(text.end());
    const auto result = std::from_chars(std::to_address(text.begin()), end, value);
    return result.ec == std::errc{} && result.ptr == end ? std::optional(value) : std::nullopt;
}

std::optional<std::vector<double>> parseNumbers(std::string_view text) {
    std::vector<double> values;
    for (const auto& piece : split(text, ", \t")) {
        const auto value = parseNumber(piece);
        if (!value || !std::isfinite(*value)) {
            return std::nullopt;
        }
        values.push_back(*value);
    }
    return values;
}

std::optional<double> parseBytes(std::string_view text) {
    const auto lower = lowerCase(trimmed(text));
    const auto end = std::min(lower.find_first_of("kmgtb"), lower.size());
    const auto power = end < lower.size() ? std::string_view("bkmgt").find(lower[end]) : 0;
    const auto rest = lower.substr(std::min(end + 1, lower.size()));
    const double number = parseNumber(lower.substr(0, end)).value_or(0);
    const bool valid = std::isfinite(number) && number > 0 && (rest.empty() || rest == "b" || rest == "ib");
    return valid ? std::optional(number * std::pow(1024.0, power)) : std::nullopt;
}

std::string numberText(double value) {
    std::array<char, 32> text{};
    const bool whole = std::abs(value) < 1e15 && value == std::round(value);
    return {text.begin(), (whole ? std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed)
                                 : std::to_chars(text.begin(), text.end(), value))
                              .ptr};
}

std::string numberText(double value, int significantDigits) {
    std::array<char, 32> text{};
    auto* end = std::to_chars(text.begin(), text.end(), value, std::chars_format::general, significantDigits).ptr;
    return numberText(parseNumber({text.begin(), end}).value_or(value));
}

std::string numbersText(const std::vector<double>& values) {
    std::vector<std::string> pieces(values.size());
    std::ranges::transform(values, pieces.begin(), [](double value) { return numberText(value); });
    return join(pieces, ",");
}

double roundedTo(double value, int digits) {
    return parseNumber(numberText(value, digits)).value_or(value);
}

std::string countText(std::uint64_t count, const std::string& noun) {
    return countText(count) + " " + noun + (count == 1 ? "" : (noun.ends_with("ch") ? "es" : "s"));
}

std::string countText(std::uint64_t count) {
    std::string text = std::to_string(count);
    for (auto position = text.size(); position > 3;) {
        position -= 3;
        text.insert(position, ",");
    }
    return text;
}

} // namespace voxloom
