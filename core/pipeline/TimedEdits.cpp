#include "core/pipeline/TimedEdits.h"

#include "core/base/Error.h"
#include "core/base/Text.h"

#include <algorithm>

namespace voxloom {
namespace {

TimedEdit timedEditIn(const std::string& line, ParameterTable table) {
    const auto words = split(line, " ");
    const double time = words.size() > 2 ? parseNumber(words[0]).value_or(-1) : -1;
    const auto row = std::ranges::find(table, words.size() > 2 ? words[1] : "", &Parameter::name);
    if (time < 0 || time > 1e9 || time != std::round(time) || row == table.end() || !row->isOfOneTime) {
        throw InputError(
            "--other-times must have a time point, the option of a hand edit and its value on each line, not '" + line +
            "'.");
    }
    const auto value = trimmed(std::string_view(line).substr(line.find(row->name) + row->name.size()));
    return {static_cast<int>(time), row->name,
            Parameters(table).set(row->name, parseValue(*row, std::string(value))).get(row->name)};
}

} // namespace

std::vector<TimedEdit> editsAtOtherTimes(const Parameters& recipe) {
    std::vector<TimedEdit> edits;
    for (const auto& line : split(recipe.isSet("other-times") ? recipe.text("other-times") : "", "\n")) {
        edits.push_back(timedEditIn(line, recipe.table()));
    }
    return edits;
}

void setEditsAtOtherTimes(Parameters& recipe, std::vector<TimedEdit> edits) {
    std::ranges::stable_sort(edits, {}, &TimedEdit::time);
    std::vector<std::string> lines;
    for (const auto& [time, name, value] : edits) {
        if (const auto text = replaced(valueText(value), "\n", " "); recipe.has(name) && !text.empty()) {
            lines.push_back(join({std::to_string(time), name, text}, " "));
        }
    }
    recipe.set("other-times", lines.empty() ? Value() : Value(join(lines, "\n")));
}

void changeTimeOfEdits(Parameters& recipe, int from, int to) try {
    auto edits = editsAtOtherTimes(recipe);
    for (const auto& row : recipe.table()) {
        if (row.isOfOneTime && recipe.isSet(row.name)) {
            edits.push_back({from, row.name, recipe.get(row.name)});
            recipe.set(row.name, {});
        }
    }
    for (const auto& [time, name, value] : edits) {
        if (time == to) {
            recipe.set(name, value);
        }
    }
    std::erase_if(edits, [&](const TimedEdit& edit) { return edit.time == to; });
    setEditsAtOtherTimes(recipe, std::move(edits));
} catch (const InputError&) { // NOLINT(bugprone-empty-catch): the layer reports it when it runs
}

Parameter otherTimesParameter(Value (*transformed)(const Value&, const glm::dmat4&)) {
    return {.name = "other-times",
            .type = ValueType::Text,
            .isHandEdit = true,
            .transformed = transformed,
            .help =
                "The hand edits of other time points, as the window keeps them: a line of TIME OPTION VALUE for each."};
}

Value transformedAtOtherTimes(ParameterTable table, const Value& text, const glm::dmat4& matrix) {
    Parameters recipe(table);
    auto edits = editsAtOtherTimes(recipe.set("other-times", text));
    for (auto& edit : edits) {
        edit.value = recipe.describe(edit.name).transformed(edit.value, matrix);
    }
    setEditsAtOtherTimes(recipe, std::move(edits));
    return recipe.get("other-times");
}

} // namespace voxloom
