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
[[nodiscard]] QJsonObject jsonOf(const QString& text);

} // namespace voxloom::test
