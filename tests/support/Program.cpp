#include "tests/support/Program.h"

#include <QCoreApplication>
#include <QJsonDocument>
#include <QProcess>

namespace voxloom::test {

Finished runVoxloom(const std::vector<std::string>& arguments) {
    QStringList words;
    for (const auto& argument : arguments) {
        words.append(QString::fromStdString(argument));
    }
    auto environment = QProcessEnvironment::systemEnvironment();
    environment.remove("DISPLAY");
    environment.remove("WAYLAND_DISPLAY");
    QProcess process;
    process.setProcessEnvironment(environment);
    process.start(QCoreApplication::applicationDirPath() + "/voxloom", words);
    const bool exited = process.waitForFinished(240'000) && process.exitStatus() == QProcess::NormalExit;
    return {exited ? process.exitCode() : -1, process.readAllStandardOutput(), process.readAllStandardError()};
}

QJsonObject jsonOf(const QString& text) {
    return QJsonDocument::fromJson(text.toUtf8()).object();
}

} // namespace voxloom::test
