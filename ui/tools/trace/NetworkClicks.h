#pragma once

#include "render/Viewer.h"

namespace voxloom::ui {

/// What a click does to the current network. With a tool it makes that edit; with none it selects a traced tube, or
/// seeds one that is not. The pixel is a device pixel.
void clickOnNetwork(render::Viewer& viewer, render::View view, glm::dvec2 pixel);

} // namespace voxloom::ui
