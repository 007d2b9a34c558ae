#include "tests/support/Program.h"

#include <QCoreApplication>
#include <QJsonDocument>
#include <QProcess>

namespace voxloom::test {
namespace {

Finished run(const QString& program, const std::vector<std::string>& arguments, const std::string& folder) {
    QStringList words;
    for (const auto& argument : arguments) {
        words.append(QString::fromStdString(argument));
    }
    auto environment = QProcessEnvironment::systemEnvironment();
    environment.remove("DISPLAY");
    environment.remove("WAYLAND_DISPLAY");
    environment.insert("PATH", QCoreApplication::applicationDirPath() + ":" VOXLOOM_FFMPEG_FOLDER ":" +
                                   environment.value("PATH"));
    QProcess process;
    process.setWorkingDirectory(QString::fromStdString(folder));
    process.setProcessEnvironment(environment);
    process.start(program, words);
    const bool exited = process.waitForFinished(240'000) && process.exitStatus() == QProcess::NormalExit;
    return {exited ? process.exitCode() : -1, process.readAllStandardOutput(), process.readAllStandardError()};
}

} // namespace

Finished runVoxloom(const std::vector<std::string>& arguments) {
    return run(QCoreApplication::applicationDirPath() + "/voxloom", arguments, ".");
}

Finished runInShell(const std::string& line, const std::string& folder) {
    return run("/bin/sh", {"-c", line}, folder);
}

QJsonObject jsonOf(const QString& text) {
    return QJsonDocument::fromJson(text.toUtf8()).object();
}

} // namespace voxloom::test
