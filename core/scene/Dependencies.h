#pragma once

#include "core/pipeline/Job.h"
#include "core/scene/Scene.h"

// What a layer's result depends on.

namespace voxloom {

/// Without the keys of its inputs.
[[nodiscard]] Recipe recipeOf(const Scene& scene, const Layer& layer);
/// Up to Stage::Show.
[[nodiscard]] Parameters shownAppearanceOf(const Scene& scene, const Layer& layer);
/// The layer whose voxels it works on, or zero.
[[nodiscard]] LayerId imageInputOf(const Layer& layer);
/// The layers that a recipe names as masks and the like. Some may have been removed.
[[nodiscard]] std::vector<LayerId> layersIn(const Recipe& recipe);
[[nodiscard]] std::vector<Path> filesNamedBy(const Recipe& recipe);

/// The layer, and all that it is in or reads, directly or not; in the scene's order.
[[nodiscard]] std::vector<const Layer*> sourcesOf(const Scene& scene, const Layer& layer);
/// A text that differs whenever the recipe of one of those does, or the name of a file. The layer's own hand edits
/// are left out.
[[nodiscard]] std::string recipeKeyOf(const Scene& scene, const Layer& layer);
/// Null unless it still applies.
[[nodiscard]] std::shared_ptr<const SavedResult> savedResultOf(const Scene& scene, const Layer& layer);
/// Drops the saved results of the layers that are made from a file.
void forgetResultsOf(Scene& scene, const Path& file);

/// With each reference to a layer replaced by its name.
[[nodiscard]] std::string withLayerNames(std::string text, const Scene& scene);
/// What a layer's files record: the version, the recipe as it was `used`, its input and its regions.
[[nodiscard]] io::Provenance provenanceOf(const Scene& scene, const Layer& layer, const Parameters& used);

} // namespace voxloom
