#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <glm/mat4x4.hpp>

namespace voxloom {

using Numbers = std::vector<double>;
/// Empty where there is no value, or where the data decides it.
using Value = std::variant<std::monostate, bool, double, std::string, Numbers>;

enum class ValueType : std::uint8_t {
    Flag,
    Integer,
    Number,
    Choice,
    Text,
    File,
    /// A file, a layer, or the name of a fitted map.
    Image,
    Colour,
    List,
    /// X,Y,Z
    Point,
    /// X,Y,Z,R, with the range applying to R.
    Sphere,
    /// A number, or one of the texts "none", "otsu" and "2.5sigma".
    Level,
    /// X,Y pairs from 0 to 1, with X rising.
    Curve,
    /// FIRST:LAST, or a file of numbers.
    RangeOrFile,
    /// X0:X1,Y0:Y1,Z0:Z1, in voxels.
    VoxelBox,
};

/// The first stage that a change invalidates.
enum class Stage : std::uint8_t {
    Load,
    Fit,
    Compute,
    Filter,
    /// A part of the appearance that needs computing, such as which regions are selected.
    Show,
    Appearance,
};

struct Range {
    double low = -1e30;
    double high = 1e30;

    bool operator==(const Range&) const = default;
};

/// The unit of lengths, which stands for the file's own.
inline constexpr const char* lengthUnit = "length";

/// One row of an engine's table, which drives its panel, command line, help and reference page.
struct Parameter {
    std::string name;
    /// Empty for one that the window sets itself, and so gives no control.
    std::string label;
    ValueType type = ValueType::Number;
    Stage stage = Stage::Compute;
    std::string unit;
    Value fallback;
    /// How the data decides the value where there is no fallback.
    std::string automatic;
    Range limits;
    /// The part of the limits that a slider covers; in voxels for a length.
    Range slider;
    bool logarithmic = false;
    /// For a number, the words that it takes too.
    std::vector<std::string> choices;
    /// A list holds whole groups of this many numbers.
    int groupSize = 1;
    /// The fold of the panel that holds it; the main parameters have none.
    std::string section;
    /// Setting it unsets the others of the same group.
    std::string exclusiveGroup;
    /// It applies only while the parameter named first has one of the values that follow.
    std::vector<std::string> onlyFor;
    /// Keyframes leave it alone, so that moving along the timeline loses none of the user's work.
    bool isHandEdit = false;
    /// The hand edit belongs to the time point at which it was made.
    bool isOfOneTime = false;
    /// It names a file that belongs to one specimen, and so does not suit another input.
    bool isOfSpecimen = false;
    /// The File that it names holds voxels.
    bool isImageFile = false;
    /// A whole number that picks one of the names which the data lists.
    bool isListed = false;
    /// For a value that holds points in the world: the value after the world is transformed by a matrix.
    Value (*transformed)(const Value&, const glm::dmat4&) = nullptr;
    std::string help;
};

[[nodiscard]] inline Numbers numbersOf(glm::dvec3 point) {
    return {point.x, point.y, point.z};
}
/// As X,Y,Z after X,Y,Z.
[[nodiscard]] Numbers numbersOfPoints(std::span<const glm::dvec3> points);
[[nodiscard]] inline glm::dvec3 pointOf(const Numbers& numbers) {
    return {numbers.at(0), numbers.at(1), numbers.at(2)};
}

/// From X,Y,Z after X,Y,Z.
[[nodiscard]] std::vector<glm::dvec3> pointsIn(const Numbers& numbers);
/// For X,Y,Z after X,Y,Z.
[[nodiscard]] Value transformedPoints(const Value& points, const glm::dmat4& matrix);
/// The least factor by which a matrix changes a length along an axis.
[[nodiscard]] double leastScaleOf(const glm::dmat4& matrix);

using ParameterTable = std::span<const Parameter>;

struct Section {
    /// Empty to leave the rows in the sections that they have.
    std::string name;
    std::vector<Parameter> rows;
};
[[nodiscard]] std::vector<Parameter> joined(const std::vector<Section>& sections);

[[nodiscard]] std::string valueText(const Value& value);
/// Throws InputError, naming the option, for text of the wrong form.
[[nodiscard]] Value parseValue(const Parameter& parameter, const std::string& text);
/// The multiple in a level such as "2.5sigma"; nothing for any other.
[[nodiscard]] std::optional<double> sigmasIn(const Value& level);
/// The ends of a text of the form FIRST:LAST; nothing for any other.
[[nodiscard]] std::optional<Range> rangeIn(const std::string& text);
/// The first voxel and the one after the last along each axis, from a VoxelBox. An end that is left out is the
/// image's, as all are in an empty text. Throws InputError for another form, or a box that is empty or reaches outside.
[[nodiscard]] std::array<glm::ivec3, 2> voxelBoxIn(const std::string& text, glm::ivec3 shape);
/// Such a flag has the option --no-NAME as well.
[[nodiscard]] bool mayBeOnByDefault(const Parameter& parameter);
/// The help, followed by the choices, the unit and the default.
[[nodiscard]] std::string describe(const Parameter& parameter);

/// Values for a table's parameters. Only those that were set are stored.
class Parameters {
public:
    Parameters() = default;
    explicit Parameters(ParameterTable table) : table_(table) {}

    [[nodiscard]] ParameterTable table() const { return table_; }
    [[nodiscard]] const Parameter& describe(std::string_view name) const;

    /// An empty value unsets it. Throws InputError for a value outside the limits.
    Parameters& set(const std::string& name, Value value);
    Parameters& setIfUnset(const std::string& name, Value value);
    [[nodiscard]] bool isSet(std::string_view name) const { return values_.contains(name); }
    [[nodiscard]] bool applies(const Parameter& parameter) const;

    [[nodiscard]] const Value& get(std::string_view name) const;
    [[nodiscard]] bool flag(std::string_view name) const;
    [[nodiscard]] double number(std::string_view name) const;
    [[nodiscard]] float real(std::string_view name) const { return static_cast<float>(number(name)); }
    [[nodiscard]] int integer(std::string_view name) const { return static_cast<int>(number(name)); }
    [[nodiscard]] std::string text(std::string_view name) const { return valueText(get(name)); }
    [[nodiscard]] Numbers numbers(std::string_view name) const;
    /// The position of the value among the choices, as an enumeration in the same order.
    template <class Enum>
    [[nodiscard]] Enum choice(std::string_view name) const {
        return static_cast<Enum>(choiceIndex(name));
    }

    /// The values that were set for stages up to `last`, as text: the same key means the same result.
    [[nodiscard]] std::string keyUpTo(Stage last) const;
    /// With only the values that were set for those stages.
    [[nodiscard]] Parameters upTo(Stage last) const;
    [[nodiscard]] bool has(std::string_view name) const;
    /// Every parameter that applies and has a value, as text.
    [[nodiscard]] std::map<std::string, std::string> asText() const;

    bool operator==(const Parameters& other) const {
        return table_.data() == other.table_.data() && values_ == other.values_;
    }

private:
    [[nodiscard]] std::size_t choiceIndex(std::string_view name) const;

    ParameterTable table_;
    std::map<std::string, Value, std::less<>> values_;
};

} // namespace voxloom
