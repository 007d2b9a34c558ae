#pragma once

#include "render/Viewer.h"

// What the left button does with a tool in hand, and to a region. Places are in device pixels.

namespace voxloom::ui {

using Drag = std::function<void(glm::dvec2 pixel, glm::dvec2 change)>;

/// Starts a stroke of the scene's tool in a slice. Empty if the tool has nothing to work on.
[[nodiscard]] Drag startTool(render::Viewer& viewer, render::View view, glm::dvec2 pixel);

/// Selects the region under a pixel; in 3D, the crosshair goes to it. The workspace must be settled.
void selectRegionAt(render::Viewer& viewer, render::View view, glm::dvec2 pixel, bool toggling);

/// To a hundredth of a voxel or finer, so that the panel's numbers can be read and typed into a command.
[[nodiscard]] glm::dvec3 tidied(glm::dvec3 point, const Grid& grid);

} // namespace voxloom::ui
