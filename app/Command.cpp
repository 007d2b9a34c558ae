#include "app/Command.h"

#include "core/io/Companions.h"
#include "core/io/MemoryFiles.h"
#include "core/io/image/VolumeFormats.h"

#include <iostream>
#include <set>

namespace voxloom::app {
namespace {

void requirePlaceFor(const Path& file, bool force) {
    const bool isStore = io::isZarrFolder(file);
    // A name that ends in a slash is of a folder that is to be made.
    const bool isNewFolder =
        !file.has_filename() && (!std::filesystem::exists(file) || std::filesystem::is_empty(file));
    if (std::filesystem::is_directory(file) && !isStore && !isNewFolder) {
        throw InputError(file, "is a folder. Give the name of a file, or of a folder that is new or empty.");
    }
    if (!force && (isStore || std::filesystem::is_regular_file(file))) {
        throw InputError(file, "exists already. Pass --force to overwrite it.");
    }
    if (const Path parent = (file.has_filename() ? file : file.parent_path()).parent_path();
        !parent.empty() && !std::filesystem::is_directory(parent) && !io::isInMemory(file)) {
        throw InputError(file, "cannot be written, as there is no folder " + parent.string() + ".");
    }
}

} // namespace

void sayOnStandardError(const std::string& text) {
    std::cerr << text << '\n';
}

void showOnStandardError(std::string_view stage, double fraction) {
    if (static Stopwatch since; since.seconds() > 2) {
        since = {};
        sayOnStandardError(std::string(stage) + ": " + std::to_string(static_cast<int>(100 * fraction)) + "%");
    }
}

std::string textOf(const Note& note) {
    return (note.isWarning ? "Warning: " : "") + note.text;
}

std::vector<Path> Command::inputs() const {
    std::vector<Path> files;
    for (const auto& option : options) {
        if (!option.isInput && option.names.starts_with('-')) {
            continue;
        }
        if (const auto* text = std::get_if<std::string*>(&option.target)) {
            files.emplace_back(**text);
        } else {
            std::ranges::copy(*std::get<std::vector<std::string>*>(option.target), std::back_inserter(files));
        }
    }
    for (const auto* values : parameters) {
        for (const auto& row : values->table()) {
            if (namesAFile(row, values->text(row.name))) {
                files.emplace_back(values->text(row.name));
            }
        }
    }
    std::erase(files, Path());
    return files;
}

void Command::requireWritable(const Path& file, bool force) const {
    app::requireWritable({file}, inputs(), force);
}

void requireWritable(const std::vector<Path>& files, const std::vector<Path>& inputs, bool force) {
    std::set<Path> taken;
    for (const auto& file : files) {
        if (file.empty()) {
            continue;
        }
        io::requireNoInput(file, inputs);
        requirePlaceFor(file, force);
        if (!taken.insert(std::filesystem::weakly_canonical(std::filesystem::absolute(io::targetOf(file)))).second) {
            throw InputError(file, "is named twice. Give each output a file of its own.");
        }
    }
}

std::vector<std::unique_ptr<Command>> commandsWithoutWindow() {
    std::vector<std::unique_ptr<Command>> commands;
    for (const auto& operation : operations()) {
        if (!operation.command.summary.empty()) {
            commands.push_back(operationCommand(operation, operation.command));
        }
        for (const auto& form : operation.otherCommands) {
            commands.push_back(operationCommand(operation, form));
        }
    }
    for (const auto make : {runCommand, renderCommand, infoCommand, convertCommand}) {
        commands.push_back(make());
    }
    return commands;
}

} // namespace voxloom::app
