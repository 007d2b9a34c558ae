#pragma once

#include <QString>

#include <string>

namespace voxloom::ui {

[[nodiscard]] inline QString qt(const std::string& text) {
    return QString::fromStdString(text);
}

} // namespace voxloom::ui
