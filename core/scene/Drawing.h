#pragma once

#include "core/pipeline/Evaluation.h"
#include "core/scene/DrawList.h"
#include "core/scene/Scene.h"

// From a result and an appearance to what is drawn, by the kind of data. Nothing here reads bulk data.

namespace voxloom {

struct LayerStatus : Evaluation {
    /// The layer's own, with the values that the data decided.
    Parameters appearance;
    ImageDrawing drawing;
    /// A volume's values, as the shares of equal parts of the range that is shown.
    std::vector<double> histogram;
};

/// Fills in those. `world` is the first layer's grid.
void decideAppearance(const Layer& layer, const Scene& scene, const std::optional<Grid>& world,
                      const std::optional<Grid>& input, LayerStatus& status);
/// All that the settings of the views decide, with no layer yet.
[[nodiscard]] DrawList startDrawList(const Parameters& view, glm::dvec3 cursor, const std::optional<Grid>& grid);
/// The list must have its grid.
void addToDrawList(const Layer& layer, const Scene& scene, const LayerStatus& status, DrawList& list);

} // namespace voxloom
