#include "ui/tools/track/AtlasRegions.h"

#include "core/base/Text.h"

namespace voxloom::ui {

const Layer* atlasIn(const Scene& scene) {
    const Layer* found = nullptr;
    for (const auto& layer : scene.layers) {
        const bool isLabels =
            layer.hasLabels() || (layer.hasVolume() && layer.appearance.text("colour-map") == "labels");
        if (isLabels && (layer.visible || layer.id == scene.selected) &&
            (found == nullptr || found->id != scene.selected)) {
            found = &layer;
        }
    }
    return found;
}

void nameAtlas(const Scene& scene, const Layer& atlas, const std::string& parameter, Parameters& recipe) {
    const Parameters& own = atlas.hasLabels() ? atlas.recipe : atlas.appearance;
    const Path names =
        own.isSet("look-up-table") ? Path(own.text("look-up-table")) : io::lookUpTableBeside(scene.rootOf(atlas).file);
    recipe.set(parameter, referenceTo(atlas.id)).set("look-up-table", names.string());
}

std::int64_t labelAt(const LayerStatus& atlas, glm::dvec3 point) {
    const auto& frame = atlas.hostFrame && !atlas.frame ? atlas.hostFrame : atlas.frame;
    if (!frame || frame->resident || !frame->volume->grid.contains(frame->volume->grid.voxelNear(point))) {
        return 0;
    }
    const double value = frame->volume->at(frame->volume->grid.indexOf(frame->volume->grid.voxelNear(point)));
    return std::abs(value) < 9e18 ? std::llround(value) : 0;
}

void toggleLabelAt(Workspace& workspace, glm::dvec3 point) {
    const Layer* region = workspace.scene().find(workspace.scene().selected);
    if (region == nullptr || !region->isRoi()) {
        return;
    }
    const auto label = labelAt(workspace.status(region->id), point - pointOf(region->recipe.numbers("shift")));
    auto entries = split(region->recipe.text("labels"), ",;");
    if (label != 0 && std::erase(entries, std::to_string(label)) == 0) {
        entries.push_back(std::to_string(label));
    }
    if (!entries.empty()) {
        workspace.edit([&](Scene& scene) { scene.at(scene.selected).recipe.set("labels", join(entries, ",")); });
    }
}

} // namespace voxloom::ui
