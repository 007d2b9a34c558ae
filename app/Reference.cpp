#include "app/Command.h"
#include "core/base/Text.h"
#include "core/data/Roi.h"
#include "core/scene/Appearance.h"

namespace voxloom::app {
namespace {

constexpr const char* optionsHead = "| Option | Meaning |\n| --- | --- |\n";

std::string rowOf(const std::string& name, const std::string& meaning) {
    return "| " + name + " | " + meaning + " |\n";
}

std::string namesOf(const Parameter& row) {
    return "--" + row.name + (mayBeOnByDefault(row) ? ",--no-" + row.name : "");
}

/// With labels in the place of options, which these settings do not have.
std::string inLabels(std::string text, ParameterTable table) {
    for (const auto& row : table) {
        text = replaced(text, "--" + row.name + ".", "**" + row.label + "**.");
    }
    return text;
}

} // namespace

std::string referencePage(std::span<const std::unique_ptr<Command>> commands) {
    std::string page = "# Reference\n\nThe output of `voxloom --reference`. Exit status is 0 when done, 1 on failure, "
                       "and 2 for bad usage or input.\n";
    // A row that several commands share stands under the first.
    std::map<std::string, std::string> firstCommandOf;
    for (const auto& command : commands) {
        const std::string title = "`" + join(split("voxloom " + command->name, " "), " ") + "`";
        page += "\n## " + title + "\n\n" + command->summary + "\n";
        std::string rows;
        std::map<std::string, std::vector<std::string>> shared;
        const auto add = [&](const std::string& name, const std::string& meaning) {
            const auto [first, isNew] = firstCommandOf.emplace(name + meaning, title);
            if (isNew) {
                rows += rowOf("`" + name + "`", meaning);
            } else {
                shared[first->second].push_back("`" + name + "`");
            }
        };
        for (const auto& option : command->options) {
            add(option.names, option.help);
        }
        for (const auto* values : command->parameters) {
            for (const auto& row : values->table()) {
                add(namesOf(row), describe(row));
            }
        }
        for (const auto& [first, names] : shared) {
            rows += rowOf(join(names, ", "), "As for " + first + ".");
        }
        page += rows.empty() ? "" : "\n" + (optionsHead + rows);
    }
    page += "\n## Settings of the window alone\n\nA setting that several kinds of layer have stands under the first.\n";
    for (const auto& [title, table] : {std::pair{"Scans", scanAppearance()},
                                       {"Volumes", volumeAppearance()},
                                       {"Reconstructions", reconstructionAppearance()},
                                       {"Segments", segmentsAppearance()},
                                       {"Networks", networkAppearance()},
                                       {"Atomic models", modelAppearance()},
                                       {"Lines", linesAppearance()},
                                       {"Regions", regionParameters()},
                                       {"Views", viewAppearance()}}) {
        page += std::string("\n| ") + title + " | Meaning |\n| --- | --- |\n";
        for (const auto& row : table) {
            if (!row.label.empty() && firstCommandOf.emplace(row.label + describe(row), title).second) {
                page += rowOf(row.label, inLabels(describe(row), table));
            }
        }
    }
    return page;
}

} // namespace voxloom::app
