#pragma once

#include <QIcon>

namespace voxloom::ui {

/// The icon of resources/icons.svg for an action's whole text, or else for the first of its words that has one; or a
/// null one. It is drawn in the palette's colour, at whatever size is asked for.
[[nodiscard]] QIcon iconFor(const QString& text);

} // namespace voxloom::ui
