#include "core/base/Text.h"
#include "core/image/Images.h"
#include "core/trace/network/Continuation.h"
#include "ui/Dialogs.h"
#include "ui/QtText.h"
#include "ui/window/actions/ActionMaker.h"
#include "ui/window/actions/Actions.h"

#include <QMainWindow>
#include <QMenu>
#include <QStatusBar>
#include <QToolBar>
#include <set>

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

bool isOfPart(const Scene& scene) {
    if (!hasNetwork(scene)) {
        return false;
    }
    const Layer& root = scene.rootOf(*scene.currentNetwork());
    return root.isImageFile() && readsPart(root.recipe);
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
        bar_->addAction(addTool(menu, "Move node", "Click a tube, and then where that node belongs (U)", Qt::Key_U,
                                hasNetwork, Tool::Move));
        bar_->addAction(addTool(menu, "Set radius", "Click a tube, and then where its wall lies (Shift+R)",
                                QKeySequence("Shift+R"), hasNetwork, Tool::Radius));
        bar_->addAction(addTool(
            menu, "Set type", "Click a branch to give the panel's type to it, and to all that hangs from it (Shift+T)",
            QKeySequence("Shift+T"), hasNetwork, Tool::Type));
        auto* next = add(menu, "Next doubt", Qt::Key_Period, hasNetwork, [this] { showNextDoubt(); });
        next->setToolTip("Go to the worst loop, gap or doubtful join that you have not seen yet (.)");
        bar_->addAction(next);
        auto* beyond = add(menu, "Continue beyond", {}, isOfPart, [this] { continueBeyond(); });
        beyond->setToolTip("Widen the computed part of the volume wherever the trace leaves it");
        bar_->addAction(addEdit(
            menu, "Take back", "Take back the last edit, or else the last seed (Backspace)", Qt::Key_Backspace,
            [](const Scene& scene) { return hasEdits(scene) || hasSeeds(scene); }, takeBack));
        menu.addSeparator();
        bar_->addSeparator();
        bar_->addAction(
            addSaving(menu, "network", {},
                      "SWC (*.swc);;VTK lines (*.vtp);;GraphML (*.graphml);;OBJ (*.obj);;PLY (*.ply);;STL (*.stl)",
                      &Scene::currentNetwork));
        addSaving(menu, "network in voxels", {}, "SWC (*.swc)", &Scene::currentNetwork, "output", true);
        for (const auto& [what, part] : {std::pair{"branch table", "table"},
                                         {"network summary", "summary"},
                                         {"Sholl counts", "sholl"},
                                         {"distribution of radii", "radii"},
                                         {"radius profile", "profile"},
                                         {"graph nodes", "nodes"},
                                         {"graph edges", "edges"}}) {
            addSaving(menu, what, {}, "CSV (*.csv)", &Scene::currentNetwork, part);
        }
        addSaving(menu, "tube mask", {}, volumeFilters, &Scene::currentNetwork, "tube-mask");
    }

private:
    void continueBeyond() {
        const Layer& network = *workspace().scene().currentNetwork();
        const LayerId root = workspace().scene().rootOf(network).id;
        const auto outcome = workspace().status(network.id).network;
        const LayerStatus& image = workspace().status(root);
        const std::string part = outcome && image.grid && image.surroundings
                                     ? partToContinueIn(outcome->whole->network, *image.grid, *image.surroundings)
                                     : "";
        if (part.empty()) {
            window_->statusBar()->showMessage("The trace ends within the part that is computed.", 6000);
            return;
        }
        workspace().edit([&](Scene& scene) {
            scene.at(root).recipe.set("around", {}).set("within", part);
            scene.at(root).appearance.set("follow", false);
        });
    }
    /// After the last, it begins again.
    void showNextDoubt() {
        const LayerId id = workspace().scene().currentNetwork()->id;
        const auto outcome = workspace().status(id).network;
        if (!outcome || outcome->whole->doubts.empty()) {
            window_->statusBar()->showMessage("There is no loop, gap or doubtful join.", 6000);
            return;
        }
        const auto& doubts = outcome->whole->doubts;
        auto next =
            std::ranges::find_if(doubts, [&](const Doubt& doubt) { return !seen_.contains(numbersOf(doubt.place)); });
        if (next == doubts.end()) {
            seen_.clear();
            next = doubts.begin();
        }
        seen_.insert(numbersOf(next->place));
        constexpr std::array words{"the weakest place of a loop.", "an end near another piece.",
                                   "a stretch where no tube was matched."};
        window_->statusBar()->showMessage(qt("Doubt " + countText(next - doubts.begin() + 1) + " of " +
                                             countText(doubts.size()) + ": " + words.at(next->kind)));
        workspace().edit([&](Scene& scene) {
            scene.cursor = next->place;
            scene.at(id).appearance.set("selected", numbersOf(next->place));
        });
    }

    QToolBar* bar_;
    std::set<Numbers> seen_;
};

} // namespace

void addNetworkActions(QMainWindow& window, Viewport& viewport, Exports& exports, QMenu& menu) {
    new NetworkActions(window, viewport, exports, menu);
}

} // namespace voxloom::ui
