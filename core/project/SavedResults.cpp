#include "core/project/SavedResults.h"

#include "core/scene/Dependencies.h"

namespace voxloom {
namespace {

Scene withResults(Scene scene, const std::map<LayerId, HostData>& results) {
    for (const auto& [id, data] : results) {
        Layer& layer = scene.at(id);
        const bool hasLabels = data.labels && !data.labels->table.rows.empty();
        if (layer.saved && (hasLabels || data.network)) {
            layer.saved = std::make_shared<const SavedResult>(
                SavedResult{layer.saved->recipeKey, layer.recipe, layer.saved->resolved,
                            hasLabels ? imageFrom(data) : nullptr, data.network});
        }
    }
    return scene;
}

} // namespace

bool isEditedByHand(const Layer& layer) {
    return layer.hasNetwork()
               ? layer.recipe.isSet("edits")
               : layer.hasLabels() && std::ranges::any_of(layer.recipe.table(), [&](const Parameter& row) {
                     return row.isHandEdit && layer.recipe.isSet(row.name);
                 });
}

Scene sceneToSave(const Workspace& workspace) {
    Scene scene = workspace.scene();
    for (auto& layer : scene.layers) {
        const LayerStatus& status = workspace.status(layer.id);
        if (!workspace.isSettled() || status.failure || status.recipe.table().data() != layer.recipe.table().data()) {
            continue;
        }
        const auto earlier = savedResultOf(scene, layer);
        SavedResult saved =
            earlier && isEditedByHand(layer) ? *earlier : SavedResult{recipeKeyOf(scene, layer), layer.recipe};
        saved.resolved = [decided = status.recipe](const Grid& /*grid*/) { return decided; };
        saved.isOfAnyGrid = false;
        layer.saved = std::make_shared<const SavedResult>(std::move(saved));
    }
    return scene;
}

void gatherResults(Workspace& workspace, const std::function<void(std::function<Scene()>)>& then) {
    workspace.whenExact([&workspace, then] {
        const Scene scene = sceneToSave(workspace);
        const auto results = std::make_shared<std::map<LayerId, HostData>>();
        const auto left = std::make_shared<std::ptrdiff_t>(std::ranges::count_if(scene.layers, isEditedByHand) + 1);
        const auto finish = [=] {
            if (--*left == 0) {
                then([scene, results] { return withResults(scene, *results); });
            }
        };
        for (const auto& layer : scene.layers) {
            if (isEditedByHand(layer)) {
                workspace.fetch(
                    layer.id, Fetch::Data,
                    [results, finish, id = layer.id](const HostData& data, const std::exception_ptr& /*failure*/) {
                        (*results)[id] = data;
                        finish();
                    });
            }
        }
        finish();
    });
}

} // namespace voxloom
