#pragma once

#include <QJsonObject>

#include <string>
#include <vector>

namespace voxloom::test {

struct Finished {
    int status = -1;
    QString output;
    QString errors;
};

/// Runs the voxloom that lies beside the tests, with no display.
Finished runVoxloom(const std::vector<std::string>& arguments);
/// Runs a line in a shell, in a folder, with that voxloom first on the PATH.
Finished runInShell(const std::string& line, const std::string& folder = ".");
[[nodiscard]] QJsonObject jsonOf(const QString& text);

} // namespace voxloom::test
