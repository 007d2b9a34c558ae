#include "core/base/Parameters.h"

#include "core/base/Error.h"
#include "core/base/Text.h"

#include <algorithm>
#include <cmath>

#include <glm/geometric.hpp>

namespace voxloom {
namespace {

[[noreturn]] void refuse(const Parameter& parameter, const std::string& expected, const std::string& given) {
    throw InputError("--" + parameter.name + " must be " + expected + ", not '" + given + "'.");
}

void checkRange(const Parameter& parameter, double number, const std::string& what) {
    const auto [low, high] = parameter.limits;
    if (std::isnan(number) || number < low || number > high) {
        refuse(parameter,
               what + (high < Range{}.high ? " from " + numberText(low) + " to " + numberText(high)
                                           : " of at least " + numberText(low)),
               numberText(number));
    }
}

void check(const Parameter& parameter, const Value& value) {
    if (const auto* numbers = std::get_if<Numbers>(&value);
        numbers != nullptr && !std::ranges::all_of(*numbers, [](double number) { return std::isfinite(number); })) {
        refuse(parameter, "finite numbers", valueText(value));
    }
    switch (parameter.type) {
    case ValueType::Integer:
        if (std::get<double>(value) != std::round(std::get<double>(value))) {
            refuse(parameter, "a whole number", valueText(value));
        }
        [[fallthrough]];
    case ValueType::Number:
        if (std::ranges::count(parameter.choices, valueText(value)) == 0) {
            checkRange(parameter, std::get<double>(value), "a number");
        }
        break;
    case ValueType::Choice:
        if (std::ranges::count(parameter.choices, std::get<std::string>(value)) == 0) {
            refuse(parameter, "one of " + join(parameter.choices, ", "), valueText(value));
        }
        break;
    case ValueType::Point:
    case ValueType::Colour:
        if (std::get<Numbers>(value).size() != 3) {
            refuse(parameter, "three numbers", valueText(value));
        }
        break;
    case ValueType::Sphere:
        if (std::get<Numbers>(value).size() != 4) {
            refuse(parameter, "X,Y,Z,R", valueText(value));
        }
        checkRange(parameter, std::get<Numbers>(value).back(), "a sphere with a radius");
        break;
    case ValueType::List:
    case ValueType::Curve:
        if (std::get<Numbers>(value).size() % parameter.groupSize != 0) {
            refuse(parameter, "numbers in groups of " + std::to_string(parameter.groupSize), valueText(value));
        }
        break;
    case ValueType::VoxelBox:
        std::ignore = voxelBoxIn(valueText(value), glm::ivec3(std::numeric_limits<int>::max()));
        break;
    case ValueType::Level:
        if (const auto* number = std::get_if<double>(&value)) {
            checkRange(parameter, *number, "a number");
        } else if (value != Value("none") && value != Value("otsu") && !sigmasIn(value) &&
                   std::ranges::count(parameter.choices, valueText(value)) == 0) {
            refuse(parameter,
                   "a number, a multiple of sigma such as 3sigma, " + join(parameter.choices, ", ") +
                       (parameter.choices.empty() ? "" : ", ") + "otsu or none",
                   valueText(value));
        }
        break;
    default: break;
    }
}

} // namespace

std::vector<Parameter> joined(const std::vector<Section>& sections) {
    std::vector<Parameter> table;
    for (const auto& [name, rows] : sections) {
        for (const auto& row : rows) {
            table.emplace_back(row).section = name.empty() ? row.section : name;
        }
    }
    return table;
}

Numbers numbersOfPoints(std::span<const glm::dvec3> points) {
    Numbers numbers;
    for (const auto point : points) {
        numbers.insert(numbers.end(), {point.x, point.y, point.z});
    }
    return numbers;
}

std::vector<glm::dvec3> pointsIn(const Numbers& numbers) {
    std::vector<glm::dvec3> points;
    for (std::size_t first = 0; first + 3 <= numbers.size(); first += 3) {
        points.emplace_back(numbers[first], numbers[first + 1], numbers[first + 2]);
    }
    return points;
}

Value transformedPoints(const Value& points, const glm::dmat4& matrix) {
    auto numbers = std::get<Numbers>(points);
    for (std::size_t first = 0; first + 3 <= numbers.size(); first += 3) {
        const glm::dvec4 moved = matrix * glm::dvec4(numbers[first], numbers[first + 1], numbers[first + 2], 1);
        std::tie(numbers[first], numbers[first + 1], numbers[first + 2]) = std::tuple(moved.x, moved.y, moved.z);
    }
    return numbers;
}

double leastScaleOf(const glm::dmat4& matrix) {
    return std::min({glm::length(matrix[0]), glm::length(matrix[1]), glm::length(matrix[2])});
}

std::string valueText(const Value& value) {
    if (const auto* flag = std::get_if<bool>(&value)) {
        return *flag ? "true" : "false";
    }
    if (const auto* number = std::get_if<double>(&value)) {
        return numberText(*number);
    }
    if (const auto* numbers = std::get_if<Numbers>(&value)) {
        return numbersText(*numbers);
    }
    const auto* text = std::get_if<std::string>(&value);
    return text != nullptr ? *text : "";
}

Value parseValue(const Parameter& parameter, const std::string& text) {
    switch (parameter.type) {
    case ValueType::Flag:
        if (text != "true" && text != "false") {
            refuse(parameter, "true or false", text);
        }
        return text == "true";
    case ValueType::Integer:
    case ValueType::Number:
        if (const auto number = parseNumber(text)) {
            return *number;
        }
        if (std::ranges::count(parameter.choices, text) > 0) {
            return text;
        }
        refuse(parameter, parameter.choices.empty() ? "a number" : "a number or " + join(parameter.choices, " or "),
               text);
    case ValueType::Level:
        if (const auto number = parseNumber(text)) {
            return *number;
        }
        return lowerCase(text);
    case ValueType::Colour:
    case ValueType::Curve:
    case ValueType::List:
    case ValueType::Point:
    case ValueType::Sphere:
        if (auto numbers = parseNumbers(text)) {
            return *numbers;
        }
        refuse(parameter, "numbers with commas between them", text);
    default: return text;
    }
}

std::optional<double> sigmasIn(const Value& level) {
    const auto text = valueText(level);
    const auto multiple =
        text.ends_with("sigma") ? parseNumber(trimmed(text.substr(0, text.size() - 5))) : std::nullopt;
    return multiple && std::isfinite(*multiple) ? multiple : std::nullopt;
}

std::optional<Range> rangeIn(const std::string& text) {
    const auto ends = split(text, ":");
    const auto first = ends.size() == 2 ? parseNumber(ends[0]) : std::nullopt;
    const auto last = first ? parseNumber(ends[1]) : std::nullopt;
    return last ? std::optional(Range{*first, *last}) : std::nullopt;
}

std::array<glm::ivec3, 2> voxelBoxIn(const std::string& text, glm::ivec3 shape) {
    std::array<glm::ivec3, 2> box{glm::ivec3(0), shape};
    const auto axes = split(text, ",");
    const auto refusal = [&](const std::string& rule) {
        return InputError("--box must " + rule + ", not '" + text + "'.");
    };
    for (int axis = 0; axis < std::ssize(axes); ++axis) {
        const auto colon = axes[axis].find(':');
        if (axes.size() != 3 || colon == std::string::npos) {
            throw refusal("be X0:X1,Y0:Y1,Z0:Z1");
        }
        const std::array ends{axes[axis].substr(0, colon), axes[axis].substr(colon + 1)};
        for (std::size_t end = 0; end < 2; ++end) {
            const double voxel =
                ends.at(end).empty() ? box.at(end)[axis] : parseNumber(trimmed(ends.at(end))).value_or(-1);
            if (voxel < 0 || voxel != std::floor(voxel)) {
                throw refusal("have whole numbers from 0 on, as it counts voxels");
            }
            if (voxel > shape[axis]) {
                throw refusal("end at " + std::to_string(shape[axis]) + " or before along " + "xyz"[axis]);
            }
            box.at(end)[axis] = static_cast<int>(voxel);
        }
        if (box[0][axis] >= box[1][axis]) {
            throw refusal("have each upper end above the lower, as the upper is left out");
        }
    }
    return box;
}

bool mayBeOnByDefault(const Parameter& parameter) {
    return parameter.type == ValueType::Flag && (parameter.fallback == Value(true) || !parameter.automatic.empty());
}

std::string describe(const Parameter& parameter) {
    std::string text = parameter.help;
    if (parameter.type == ValueType::Choice) {
        text += " One of: " + join(parameter.choices, ", ") + ".";
    }
    if (!parameter.unit.empty()) {
        text += " In " + (parameter.unit == lengthUnit ? "the file's length unit" : parameter.unit) + ".";
    }
    if (!parameter.onlyFor.empty() && parameter.onlyFor.back() == "true") {
        text += " With --" + parameter.onlyFor.front() + ".";
    } else if (!parameter.onlyFor.empty() && parameter.onlyFor.front() != parameter.name) {
        text += " For " + join({parameter.onlyFor.begin() + 1, parameter.onlyFor.end()}, ", ") + ".";
    }
    const auto fallback = parameter.automatic.empty() ? valueText(parameter.fallback) : parameter.automatic;
    return fallback.empty() ? text : text + " Default: " + fallback + ".";
}

const Parameter& Parameters::describe(std::string_view name) const {
    const auto found = std::ranges::find(table_, name, &Parameter::name);
    if (found == table_.end()) {
        throw std::logic_error("There is no parameter named " + std::string(name));
    }
    return *found;
}

Parameters& Parameters::set(const std::string& name, Value value) {
    const auto& parameter = describe(name);
    if (value == Value() || value == Value(std::string()) || value == Value(Numbers())) {
        values_.erase(name);
        return *this;
    }
    check(parameter, value);
    if (!parameter.exclusiveGroup.empty()) {
        std::erase_if(values_, [&](const auto& entry) {
            return describe(entry.first).exclusiveGroup == parameter.exclusiveGroup;
        });
    }
    values_[name] = std::move(value);
    return *this;
}

Parameters& Parameters::setIfUnset(const std::string& name, Value value) {
    return isSet(name) ? *this : set(name, std::move(value));
}

bool Parameters::applies(const Parameter& parameter) const {
    const auto& rule = parameter.onlyFor;
    return rule.empty() || std::find(rule.begin() + 1, rule.end(), text(rule.front())) != rule.end();
}

const Value& Parameters::get(std::string_view name) const {
    const auto found = values_.find(name);
    return found != values_.end() ? found->second : describe(name).fallback;
}

bool Parameters::flag(std::string_view name) const {
    return std::get<bool>(get(name));
}

double Parameters::number(std::string_view name) const {
    const auto* number = std::get_if<double>(&get(name));
    return number != nullptr ? *number : 0;
}

Numbers Parameters::numbers(std::string_view name) const {
    const auto* numbers = std::get_if<Numbers>(&get(name));
    return numbers != nullptr ? *numbers : Numbers{};
}

std::size_t Parameters::choiceIndex(std::string_view name) const {
    const auto& choices = describe(name).choices;
    return std::ranges::find(choices, text(name)) - choices.begin();
}

std::string Parameters::keyUpTo(Stage last) const {
    std::string key;
    for (const auto& [name, value] : values_) {
        if (const auto& parameter = describe(name); parameter.stage <= last && value != parameter.fallback) {
            key += '\n' + name + '=' + valueText(value);
        }
    }
    return key;
}

Parameters Parameters::upTo(Stage last) const {
    Parameters result = *this;
    std::erase_if(result.values_, [&](const auto& entry) { return describe(entry.first).stage > last; });
    return result;
}

bool Parameters::has(std::string_view name) const {
    return std::ranges::count(table_, name, &Parameter::name) > 0;
}

std::map<std::string, std::string> Parameters::asText() const {
    std::map<std::string, std::string> result;
    for (const auto& parameter : table_) {
        if (auto value = text(parameter.name); !value.empty() && applies(parameter)) {
            result[parameter.name] = std::move(value);
        }
    }
    return result;
}

} // namespace voxloom
