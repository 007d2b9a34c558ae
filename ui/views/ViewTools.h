#pragma once

#include "ui/views/ToolDrags.h"

// The tools that change the views and their measurements, and no layer.

namespace voxloom::ui {

/// What such a tool does at a press and after it; nothing if none is in hand that acts at this place.
[[nodiscard]] Drag startViewTool(render::Viewer& viewer, render::View view, glm::dvec2 pixel);
/// The nearest place for the cursor. A slice right on a face of the bounds may be drawn empty.
[[nodiscard]] glm::dvec3 cursorWithin(const Box& bounds, glm::dvec3 place);
/// Makes the streamline or the branch under a pixel the picked one, or with none there, forgets that.
void pickLine(render::Viewer& viewer, render::View view, glm::dvec2 pixel);

} // namespace voxloom::ui
