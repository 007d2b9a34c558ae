#pragma once

#include "core/scene/Workspace.h"

namespace voxloom::ui {

/// The selected layer if it shows labels, or else the topmost in view that does; or null.
[[nodiscard]] const Layer* atlasIn(const Scene& scene);
/// Names that layer, and its look-up table, in a recipe.
void nameAtlas(const Scene& scene, const Layer& atlas, const std::string& parameter, Parameters& recipe);
/// Zero outside the image, or if the layer has none.
[[nodiscard]] std::int64_t labelAt(const LayerStatus& atlas, glm::dvec3 point);
/// Adds the label at a point to the selected region, or takes it out unless it is the last.
void toggleLabelAt(Workspace& workspace, glm::dvec3 point);

} // namespace voxloom::ui
