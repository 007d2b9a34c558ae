#pragma once

namespace voxloom::ui {

/// Chooses the window system and the OpenGL version. Call it before the QApplication is made.
void prepareQt();

/// The quiet dark look.
void applyTheme();

} // namespace voxloom::ui
