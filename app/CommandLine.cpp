#include "app/Command.h"
#include "core/base/Version.h"
#include "core/io/TemporaryPath.h"

#include <CLI/CLI.hpp>

#include <iostream>

namespace voxloom::app {
namespace {

constexpr int failed = 1;
constexpr int badInput = 2;

std::string placeholderOf(ValueType type) {
    switch (type) {
    case ValueType::Integer: return "N";
    case ValueType::Number: return "NUMBER";
    case ValueType::File:
    case ValueType::Image: return "FILE";
    case ValueType::Level: return "LEVEL";
    case ValueType::List: return "A,B,...";
    case ValueType::Sphere: return "X,Y,Z,R";
    case ValueType::VoxelBox: return "X0:X1,Y0:Y1,Z0:Z1";
    case ValueType::Point: return "X,Y,Z";
    case ValueType::RangeOrFile: return "FIRST:LAST|FILE";
    case ValueType::Choice: return "NAME";
    default: return "TEXT";
    }
}

void addTable(CLI::App& parser, Parameters& values) {
    std::map<std::string, std::vector<CLI::Option*>> groups;
    for (const auto& row : values.table()) {
        const auto setFlag = [&](std::int64_t count) { values.set(row.name, count > 0); };
        const auto setText = [&](const std::string& text) { values.set(row.name, parseValue(row, text)); };
        auto* option =
            row.type == ValueType::Flag
                ? parser.add_flag_function("--" + row.name + (mayBeOnByDefault(row) ? ",!--no-" + row.name : ""),
                                           setFlag)
                : parser.add_option_function<std::string>("--" + row.name, setText)->type_name(placeholderOf(row.type));
        option->description(describe(row))->group(row.section.empty() ? "Parameters" : row.section);
        if (!row.exclusiveGroup.empty()) {
            for (auto* rival : groups[row.exclusiveGroup]) {
                option->excludes(rival);
            }
            groups[row.exclusiveGroup].push_back(option);
        }
    }
}

void addCommand(CLI::App& parser, Command& command) {
    for (const auto& option : command.options) {
        CLI::Option* added = nullptr;
        if (const auto* flag = std::get_if<bool*>(&option.target)) {
            added = parser.add_flag(option.names, **flag, option.help);
        } else if (const auto* text = std::get_if<std::string*>(&option.target)) {
            added = parser.add_option(option.names, **text, option.help);
        } else {
            added = parser.add_option(option.names, *std::get<std::vector<std::string>*>(option.target), option.help);
            // A repeatable option takes one value each time, and leaves the next to be a positional one.
            added->allow_extra_args(!option.names.starts_with('-'));
        }
        added->required(option.required);
    }
    for (auto* values : command.parameters) {
        addTable(parser, *values);
    }
}

std::vector<std::unique_ptr<Command>> allCommands() {
    auto commands = commandsWithoutWindow();
    commands.insert(commands.begin(), windowCommand());
    commands.push_back(doctorCommand());
    return commands;
}

int parseAndRun(std::span<char*> arguments) {
    const auto commands = allCommands();
    CLI::App parser(commands.front()->summary, "voxloom");
    parser.set_version_flag("--version", version);
    parser.require_subcommand(0, 1);
    bool reference = false;
    parser.add_flag("--reference", reference, "Print the reference page of all options, in Markdown.");
    addCommand(parser, *commands.front());
    Command* chosen = commands.front().get();
    for (const auto& command : std::span(commands).subspan(1)) {
        addCommand(*parser.add_subcommand(command->name, command->summary)->callback([&] { chosen = command.get(); }),
                   *command);
    }
    try {
        parser.parse(static_cast<int>(arguments.size()), arguments.data());
        if (reference) {
            std::cout << referencePage(commands);
        } else {
            chosen->run();
        }
        return 0;
    } catch (const CLI::ParseError& error) {
        return parser.exit(error) == 0 ? 0 : badInput;
    }
}

} // namespace

bool hasDisplay() {
    return std::ranges::any_of(std::array{"DISPLAY", "WAYLAND_DISPLAY"}, [](const char* variable) {
        const char* value = std::getenv(variable); // NOLINT(concurrency-mt-unsafe)
        return value != nullptr && *value != 0;
    });
}

int runCommandLine(std::span<char*> arguments) {
    try {
        io::removeTemporaryPathsOnInterrupt();
        return parseAndRun(arguments);
    } catch (const InputError& error) {
        sayOnStandardError(std::string("voxloom: ") + error.what());
        return badInput;
    } catch (const std::bad_alloc&) {
        sayOnStandardError("voxloom: there is not enough memory for this work.");
        return failed;
    } catch (const std::exception& error) {
        sayOnStandardError(std::string("voxloom: ") + error.what());
        return failed;
    }
}

} // namespace voxloom::app
