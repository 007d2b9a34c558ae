#pragma once

#include "core/data/Brush.h"
#include "core/scene/Scene.h"

namespace voxloom::ui {

/// Adds a dab of the brush's class.
void teach(Layer& classifier, const Dab& dab);
/// Takes away the dabs that this one touches.
void unteach(Layer& classifier, const Dab& dab, const Grid& grid);

} // namespace voxloom::ui
