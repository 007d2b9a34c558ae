#pragma once

#include "core/measure/Corrections.h"
#include "core/scene/Scene.h"

namespace voxloom::ui {

/// The current labels, which must exist. Segments get a layer of labels in their place, with their selection.
Layer& labelsToCorrect(Scene& scene);
/// Adds it to those labels, for the time point in view.
void correct(Scene& scene, measure::Correction correction);

} // namespace voxloom::ui
