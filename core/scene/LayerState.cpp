#include "core/scene/LayerState.h"

namespace voxloom {

std::optional<track::Source> Context::sourceOf(const Layer& layer) const {
    const Layer* scan = &layer;
    while (scan != nullptr && scan->kind != LayerKind::Scan) {
        scan = scene.find(scan->parent);
    }
    if (const auto first = std::ranges::find(scene.layers, LayerKind::Scan, &Layer::kind);
        scan == nullptr && first != scene.layers.end()) {
        scan = &*first;
    }
    return scan != nullptr ? std::optional(track::Source{scan->file, scan->recipe}) : std::nullopt;
}

std::vector<track::Region> Context::regionsOf(const Layer& lines) const {
    const auto source = sourceOf(lines);
    std::vector<track::Region> regions;
    for (const auto& layer : scene.layers) {
        // A region that still waits for its image is not in force.
        if (layer.parent == lines.id && layer.visible &&
            (layer.recipe.text("shape") != "image" || layer.recipe.isSet("image"))) {
            regions.push_back(stages.region(layer.recipe, source ? &*source : nullptr));
        }
    }
    return regions;
}

Range displayRangeOf(const Volume& volume) {
    const auto values = volume.frame();
    const double low = quantileOfNonZero(values, 0.002);
    const double high = quantileOfNonZero(values, 0.998);
    // Zero belongs in the range if it is the background.
    const Range range{std::ranges::count(values, 0.0F) > 0 ? std::min(low, 0.0) : low, high};
    return range.high > range.low ? range : Range{range.high - 1, range.high + (range.high == 0 ? 1 : 0)};
}

} // namespace voxloom
