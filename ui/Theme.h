#pragma once

class QTableView;

namespace voxloom::ui {

/// Chooses the window system and the OpenGL version. Call it before the QApplication is made.
void prepareQt();

/// The quiet dark look.
void applyTheme();
/// Whole rows are selected, sorted by the first column at first. It is hidden until it has something to show.
void dressTable(QTableView& table);

} // namespace voxloom::ui
