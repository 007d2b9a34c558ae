#include "ui/tools/measure/Correcting.h"

#include "core/scene/Dependencies.h"

namespace voxloom::ui {

Layer& labelsToCorrect(Scene& scene) {
    const Layer current = *scene.currentSegments();
    if (current.recipe.has("corrections")) {
        return scene.at(current.id);
    }
    Layer& labels = scene.at(scene.derive("measure", current.id));
    for (const auto& row : current.appearance.table()) {
        if (current.appearance.isSet(row.name)) {
            labels.appearance.set(row.name, current.appearance.get(row.name));
        }
    }
    return labels;
}

void correct(Scene& scene, measure::Correction correction) {
    Layer& labels = labelsToCorrect(scene);
    Numbers corrections = labels.recipe.numbers("corrections");
    correction.time = recipeOf(scene, labels).time;
    correction.appendTo(corrections);
    labels.recipe.set("corrections", corrections);
}

} // namespace voxloom::ui
