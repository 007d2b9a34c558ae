#include "ui/Dialogs.h"
#include "ui/window/ActionMaker.h"
#include "ui/window/Actions.h"

#include <QMainWindow>
#include <QMenu>
#include <QToolBar>

namespace voxloom::ui {
namespace {

bool hasNetwork(const Scene& scene) {
    return scene.currentNetwork() != nullptr;
}
bool hasSeeds(const Scene& scene) {
    return hasNetwork(scene) && scene.currentNetwork()->file.empty() &&
           scene.currentNetwork()->recipe.isSet("seed-list");
}
bool hasEdits(const Scene& scene) {
    return hasNetwork(scene) && scene.currentNetwork()->recipe.isSet("edits");
}

/// The last edit, or else the last seed.
void takeBack(Scene& scene) {
    Parameters& recipe = scene.at(scene.currentNetwork()->id).recipe;
    if (hasEdits(scene)) {
        const auto text = recipe.text("edits");
        recipe.set("edits", text.find(';') != std::string::npos ? Value(text.substr(0, text.rfind(';'))) : Value());
    } else {
        const auto seeds = recipe.numbers("seed-list");
        recipe.set("seed-list", seeds.size() > 3 ? Value(Numbers(seeds.begin(), seeds.end() - 3)) : Value());
    }
}

class NetworkActions : public ActionMaker {
public:
    NetworkActions(QMainWindow& window, Viewport& viewport, Exports& exports, QMenu& menu)
        : ActionMaker(window, viewport, exports), bar_(addBar("Network", hasNetwork)) {

        bar_->addAction(addTool(
            menu, "Trace between", "Click two points to trace the tube between them, however faint (P)", Qt::Key_P,
            [](const Scene& scene) { return hasNetwork(scene) && scene.currentNetwork()->parent != 0; },
            Tool::Between));
        bar_->addAction(addTool(menu, "Connect", "Click two tubes to join them by a straight link (G)", Qt::Key_G,
                                hasNetwork, Tool::Join));
        bar_->addAction(addTool(menu, "Cut", "Click a tube to part it there (C)", Qt::Key_C, hasNetwork, Tool::Cut));
        bar_->addAction(addTool(menu, "Delete branch", "Click a branch to remove it, with all that hangs from it (D)",
                                Qt::Key_D, hasNetwork, Tool::Delete));
        bar_->addAction(
            addTool(menu, "Set root", "Click where the tree begins (O)", Qt::Key_O, hasNetwork, Tool::Root));
        bar_->addAction(addEdit(
            menu, "Take back", "Take back the last edit, or else the last seed (Backspace)", Qt::Key_Backspace,
            [](const Scene& scene) { return hasEdits(scene) || hasSeeds(scene); }, takeBack));
        menu.addSeparator();
        bar_->addSeparator();
        bar_->addAction(addSaving(menu, "network", {},
                                  "SWC (*.swc);;VTK lines (*.vtp);;OBJ (*.obj);;PLY (*.ply);;STL (*.stl)",
                                  &Scene::currentNetwork));
        addSaving(menu, "network in voxels", {}, "SWC (*.swc)", &Scene::currentNetwork, "output", true);
        addSaving(menu, "branch table", {}, "CSV (*.csv)", &Scene::currentNetwork, "table");
        addSaving(menu, "tube mask", {}, volumeFilters, &Scene::currentNetwork, "tube-mask");
    }

private:
    QToolBar* bar_;
};

} // namespace

void addNetworkActions(QMainWindow& window, Viewport& viewport, Exports& exports, QMenu& menu) {
    new NetworkActions(window, viewport, exports, menu);
}

} // namespace voxloom::ui
