#pragma once

#include "ui/Exports.h"

class QMainWindow;

namespace voxloom::ui {

/// Gives a window its menus and its tool bar. Each action is named by its text.
void addActions(QMainWindow& window, Viewport& viewport, Exports& exports, QWidget& statistics);

} // namespace voxloom::ui
