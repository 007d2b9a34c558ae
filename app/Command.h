#pragma once

#include "core/base/Progress.h"
#include "core/pipeline/Operation.h"

// A command is described here without the parser's header, which is slow to compile.

namespace voxloom::app {

/// An argument that is not in an engine's table.
struct Option {
    /// As in "-o,--output". A name with no dash is positional.
    std::string names;
    std::string help;
    std::variant<bool*, std::string*, std::vector<std::string>*> target;
    bool required = false;
    /// It names files that are read, as every positional argument does.
    bool isInput = false;
};

/// Takes a line for the user.
using Say = std::function<void(const std::string&)>;
void sayOnStandardError(const std::string& text);
/// Now and then.
void showOnStandardError(std::string_view stage, double fraction);

class Command : public NonCopyable {
public:
    Command(std::string commandName, std::string commandSummary)
        : name(std::move(commandName)), summary(std::move(commandSummary)) {}
    virtual void run() = 0;
    /// The files that its arguments name to be read.
    [[nodiscard]] virtual std::vector<Path> inputs() const;
    void requireWritable(const Path& file, bool force) const;

    std::string name;
    std::string summary;
    std::vector<Option> options;
    /// Each row of their tables is an option too.
    std::vector<Parameters*> parameters;
    Say say = sayOnStandardError;
    Progress progress = showOnStandardError;
};

/// Throws InputError if a file is one of the inputs, or is named twice, or exists and `force` is not given, or could
/// not be written. Empty names are passed over.
void requireWritable(const std::vector<Path>& files, const std::vector<Path>& inputs, bool force);

/// Those of all operations, and then run, render, info and convert. None of them needs Qt.
[[nodiscard]] std::vector<std::unique_ptr<Command>> commandsWithoutWindow();

[[nodiscard]] std::unique_ptr<Command> operationCommand(const Operation& operation, const CommandForm& form);
[[nodiscard]] std::unique_ptr<Command> runCommand();
[[nodiscard]] std::unique_ptr<Command> renderCommand();
[[nodiscard]] std::unique_ptr<Command> infoCommand();
[[nodiscard]] std::unique_ptr<Command> convertCommand();
[[nodiscard]] std::unique_ptr<Command> doctorCommand();
/// What runs when no command is named.
[[nodiscard]] std::unique_ptr<Command> windowCommand();

/// Parses the command line, runs the command, and returns the exit status.
[[nodiscard]] int runCommandLine(std::span<char*> arguments);

/// The reference page of all commands and tables, in Markdown.
[[nodiscard]] std::string referencePage(std::span<const std::unique_ptr<Command>> commands);

[[nodiscard]] bool hasDisplay();

/// With "Warning: " before a warning.
[[nodiscard]] std::string textOf(const Note& note);

} // namespace voxloom::app
