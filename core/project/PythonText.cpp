// A layer's commands as calls of the Python module.

#include "core/base/Text.h"
#include "core/project/Commands.h"

namespace voxloom {
namespace {

std::string stringLiteralOf(const std::string& text) {
    std::string literal = "\"";
    for (const char letter : text) {
        if (const auto code = static_cast<unsigned char>(letter); code < ' ') {
            literal += {'\\', '0', static_cast<char>('0' + code / 8), static_cast<char>('0' + code % 8)};
        } else {
            literal += (letter == '"' || letter == '\\' ? "\\" : "") + std::string(1, letter);
        }
    }
    return literal + '"';
}

/// `variables` are those of the results so far, by their files.
std::string expressionOf(const std::string& text, const std::map<std::string, std::string>& variables) {
    for (const auto& [file, variable] : variables) {
        if (text == file) {
            return variable;
        }
        // A region of some of its labels, or a moved one.
        if (text.starts_with(file + ":") || text.starts_with(file + "@")) {
            return "(" + variable + ", " +
                   stringLiteralOf(text.substr(file.size() + (text[file.size()] == ':' ? 1 : 0))) + ")";
        }
    }
    // Python must spell them back as they are, in case they are a name.
    const auto numbers = parseNumbers(text).value_or(Numbers());
    const auto isPlain = [](const std::string& word) {
        const double number = parseNumber(word).value_or(0);
        return word == numberText(number) && std::abs(number) < 1e15 && (std::abs(number) >= 1e-4 || word == "0");
    };
    if (!numbers.empty() && join(split(text, ","), ",") == text && std::ranges::all_of(split(text, ","), isPlain)) {
        return numbers.size() == 1 ? text : "(" + replaced(text, ",", ", ") + ")";
    }
    return stringLiteralOf(text);
}

std::string keywordOf(const std::string& option) {
    return replaced(option, "-", "_") + (option == "class" || option == "from" ? "_" : "");
}

std::string callOf(const LayerCommand& command, const std::map<std::string, std::string>& variables) {
    std::vector<std::string> words{expressionOf(command.input, variables)};
    if (command.name == "convert") {
        words.push_back("output=" + stringLiteralOf(command.output));
    }
    std::map<std::string, std::vector<std::string>> lists;
    for (const auto& [name, value, form] : command.arguments) {
        if (form == LayerCommand::Repeated) {
            lists[name].push_back(expressionOf(value, variables));
        } else if (form == LayerCommand::Flag) {
            words.push_back(keywordOf(name) + (value == "true" ? "=True" : "=False"));
        } else if (form == LayerCommand::Single) {
            words.push_back(keywordOf(name) + "=" + expressionOf(value, variables));
        }
    }
    for (const auto& [name, values] : lists) {
        words.push_back(keywordOf(name) + "=[" + join(values, ", ") + "]");
    }
    const auto inLine = join(words, ", ");
    return "voxloom." + command.name +
           (inLine.size() < 80 ? "(" + inLine + ")" : "(\n    " + join(words, ",\n    ") + ",\n)");
}

} // namespace

std::string pythonFor(const Scene& scene, const Layer& layer) {
    const auto commands = commandsFor(scene, layer);
    std::map<std::string, std::string> variables;
    std::string text = "import voxloom\n\n";
    for (const auto& command : commands) {
        const std::string variable =
            &command == &commands.back() ? "result" : command.name + "_" + std::to_string(variables.size() + 1);
        text += variable + " = " + callOf(command, variables) + "\n";
        variables[command.output] = variable;
    }
    return text;
}

} // namespace voxloom
