#include "ui/window/Messages.h"

#include "ui/QtText.h"

#include <QRegularExpression>

namespace voxloom::ui {
namespace {

const Parameter* parameterNamed(const std::string& name, const Layer* layer) {
    std::vector<ParameterTable> tables{layer != nullptr ? layer->recipe.table() : ParameterTable()};
    for (const auto& operation : operations()) {
        tables.push_back(operation.parameters);
    }
    for (const auto table : tables) {
        if (const auto row = std::ranges::find(table, name, &Parameter::name);
            row != table.end() && !row->label.empty()) {
            return &*row;
        }
    }
    return nullptr;
}

} // namespace

QString inWindowWords(const std::string& text, const Layer* layer) {
    static const QRegularExpression option(R"((?<!\S)(Set --no-|--)([a-z]+(?:-[a-z]+)*))");
    const QString given = qt(text);
    QString result;
    qsizetype done = 0;
    for (const auto& match : option.globalMatch(given)) {
        if (const Parameter* row = parameterNamed(match.captured(2).toStdString(), layer)) {
            result += given.sliced(done, match.capturedStart() - done) +
                      (match.captured(1) == "--" ? "“" : "Turn off “") + qt(row->label) + "”";
            done = match.capturedEnd();
        }
    }
    return result + given.sliced(done);
}

Banner::Message bannerMessageOf(Workspace& workspace, const Workspace::Message& message,
                                const std::function<void(LayerId, const std::string&)>& reveal) {
    const std::string& setting = message.note.setting;
    Banner::Message result{inWindowWords(message.note.text, workspace.scene().find(message.layer))};
    if (message.layer != 0) {
        result.holds = [&workspace, message] { return workspace.holds(message); };
    }
    if (setting == conversionSetting) {
        const Opening conversion = conversionOf(message.note.answers.at(0));
        result.answers.push_back({qt("Convert it to " + conversion.file.filename().string()),
                                  [&workspace, conversion] { workspace.openAs(conversion); }});
        return result;
    }
    const LayerId owner = workspace.layerWith(message.layer, setting);
    if (owner == 0) {
        return result;
    }
    const Parameter& row = workspace.scene().at(owner).recipe.describe(setting);
    for (const auto& answer : message.note.answers) {
        const auto label = row.type == ValueType::Flag ? (answer == "true" ? "Turn on" : "Turn off") : answer;
        result.answers.push_back({qt(label), [&workspace, owner, setting, value = parseValue(row, answer)] {
                                      if (workspace.scene().find(owner) != nullptr) {
                                          workspace.edit(
                                              [&](Scene& scene) { scene.at(owner).recipe.set(setting, value); });
                                      }
                                  }});
    }
    if (row.type != ValueType::Flag) {
        result.answers.push_back({qt(row.label + "…"), [reveal, owner, setting] { reveal(owner, setting); }, true});
    }
    return result;
}

} // namespace voxloom::ui
