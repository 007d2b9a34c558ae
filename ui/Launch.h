#pragma once

#include "core/base/Error.h"
#include "render/gl/ComputePath.h"

#include <vector>

// The way into the window for code that includes no Qt.

namespace voxloom::ui {

/// Chooses the window system and the OpenGL version. Call it before the QApplication is made.
void prepareQt();

/// Shows the window until it is closed.
void runWindow(render::ComputePath best, const std::vector<Path>& files);

/// The path that a window on this display would take.
[[nodiscard]] render::PathChoice probeDisplay();

} // namespace voxloom::ui
