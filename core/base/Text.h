#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace voxloom {

[[nodiscard]] std::string_view trimmed(std::string_view text);
[[nodiscard]] std::string lowerCase(std::string_view text);
/// The trimmed, non-empty pieces between any of the separators.
[[nodiscard]] std::vector<std::string> split(std::string_view text, std::string_view separators);
[[nodiscard]] std::string join(const std::vector<std::string>& pieces, std::string_view separator);

[[nodiscard]] std::string replaced(std::string_view text, std::string_view from, std::string_view to);

// Numbers are read and written the same in every locale.
[[nodiscard]] std::optional<double> parseNumber(std::string_view text);
/// Finite numbers with commas or spaces between them, or nothing if any piece is something else.
[[nodiscard]] std::optional<std::vector<double>> parseNumbers(std::string_view text);
/// A size such as "500M" or "4 GiB", in which K is 1024; or nothing.
[[nodiscard]] std::optional<double> parseBytes(std::string_view text);
/// The shortest text that reads back as the same number.
[[nodiscard]] std::string numberText(double value);
[[nodiscard]] std::string numberText(double value, int significantDigits);
[[nodiscard]] std::string numbersText(const std::vector<double>& values);
/// To so many significant digits, so that it reads well and can be typed.
[[nodiscard]] double roundedTo(double value, int digits);
/// 1234567 as "1,234,567".
[[nodiscard]] std::string countText(std::uint64_t count);
/// As in "1 flat" and "2 flats", or "2 branches".
[[nodiscard]] std::string countText(std::uint64_t count, const std::string& noun);

} // namespace voxloom
