#pragma once

class QMainWindow;
class QMenu;

namespace voxloom::ui {

/// The list of shortcuts is read from the window's menus when it is opened.
void addHelpActions(QMainWindow& window, QMenu& menu);

} // namespace voxloom::ui
