#pragma once

class QMainWindow;

namespace voxloom::ui {

/// Opens a box that finds any command of the window's menus by the words of its name or its tip, and runs it.
void searchCommands(QMainWindow& window);

} // namespace voxloom::ui
