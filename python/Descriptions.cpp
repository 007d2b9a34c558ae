// The commands' tables, from which the package makes its functions, their help and their stubs.

#include "core/base/Text.h"
#include "python/Call.h"

namespace voxloom::python {
namespace {

const char* kindOfValue(const Parameter& row) {
    switch (row.type) {
    case ValueType::Flag: return "flag";
    case ValueType::Integer: return "integer";
    case ValueType::Number: return "number";
    case ValueType::Choice: return "choice";
    case ValueType::Text: return "text";
    case ValueType::File: return row.isImageFile ? "image" : "file";
    case ValueType::RangeOrFile: return "file";
    case ValueType::Image: return "image";
    case ValueType::Level: return "level";
    case ValueType::VoxelBox: return "box";
    default: return "numbers";
    }
}

nb::dict argumentOf(const Parameter& row) {
    nb::dict argument;
    argument["names"] = std::vector{row.name};
    argument["kind"] = kindOfValue(row);
    argument["help"] = describe(row);
    argument["choices"] = row.choices;
    return argument;
}

/// `own` is the row of the operation's form, if that has it.
const char* kindOfOption(const app::Option& option, const CommandOption* own, bool isOfOperation) {
    constexpr std::array outputs{"output", "image output", "table output", "matrix output"};
    const bool isRepeated = std::holds_alternative<std::vector<std::string>*>(option.target);
    if (own != nullptr && own->form == CommandOption::Output) {
        return outputs.at(static_cast<std::size_t>(kindOfOutput(app::keyOf(*own))));
    }
    if (option.isInput || !option.names.starts_with('-')) {
        return "image";
    }
    if (std::holds_alternative<bool*>(option.target)) {
        return "flag";
    }
    if (option.names.find("--output") != std::string::npos) {
        return "output";
    }
    return isRepeated && own == nullptr && isOfOperation ? "region" : "text";
}

nb::dict argumentOf(const app::Option& option, const CommandForm* form) {
    const CommandOption* own = nullptr;
    if (form != nullptr) {
        const auto found = std::ranges::find(form->options, option.names, &CommandOption::names);
        own = found != form->options.end() ? &*found : nullptr;
    }
    std::vector<std::string> names;
    for (const auto& name : split(option.names, ",")) {
        if (name.size() > 2) {
            names.push_back(name.substr(name.starts_with("--") ? 2 : 0));
        }
    }
    nb::dict argument;
    argument["names"] = names;
    argument["kind"] = kindOfOption(option, own, form != nullptr);
    argument["help"] = option.help;
    argument["is_positional"] = !option.names.starts_with('-');
    argument["is_repeated"] = std::holds_alternative<std::vector<std::string>*>(option.target);
    argument["is_required"] = option.required;
    argument["is_of_files"] = own != nullptr && own->form != CommandOption::Repeated && !option.isInput;
    return argument;
}

/// Nulls for a command that is no operation's.
std::pair<const Operation*, const CommandForm*> formNamed(const std::string& name) {
    for (const auto& operation : operations()) {
        const auto other = std::ranges::find(operation.otherCommands, name, &CommandForm::name);
        if (operation.name == name || other != operation.otherCommands.end()) {
            return {&operation, operation.name == name ? &operation.command : &*other};
        }
    }
    return {};
}

nb::dict descriptionOf(const app::Command& command) {
    const auto [operation, form] = formNamed(command.name);
    nb::list arguments;
    for (const auto& option : command.options) {
        arguments.append(argumentOf(option, form));
    }
    for (const auto* values : command.parameters) {
        for (const auto& row : values->table()) {
            arguments.append(argumentOf(row));
        }
    }
    // The kind of data that comes of an input of each kind that is no image.
    std::map<std::string, std::string> readers;
    for (const auto& [kind, example] : {std::pair{"streamlines", "a.trx"}, {"network", "a.swc"}}) {
        if (form != nullptr && form->readerOf != nullptr && form->readerOf(example) != nullptr) {
            readers[kind] = nameOf(operationNamed(form->readerOf(example)).output);
        }
    }
    if (operation != nullptr && operation->readsFile && operation->output == DataKind::Streamlines) {
        readers["streamlines"] = "streamlines";
    }
    nb::dict description;
    description["name"] = command.name;
    description["summary"] = command.summary;
    description["gives"] = operation != nullptr ? nameOf(operation->output) : "";
    description["takes"] = operation != nullptr ? nameOf(operation->readsFile ? DataKind::None : operation->input) : "";
    description["readers"] = readers;
    description["arguments"] = arguments;
    return description;
}

} // namespace

const char* nameOf(DataKind kind) {
    constexpr std::array names{"", "image", "labels", "streamlines", "network", "model", "atomic model", "region"};
    return names.at(static_cast<std::size_t>(kind));
}

void bindDescriptions(nb::module_& module) {
    module.def("commands", [] {
        nb::list descriptions;
        for (const auto& command : commandsOfModule()) {
            descriptions.append(descriptionOf(*command));
        }
        return descriptions;
    });
}

} // namespace voxloom::python
