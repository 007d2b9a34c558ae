#include "ui/Dialogs.h"
#include "ui/window/actions/ActionMaker.h"
#include "ui/window/actions/Actions.h"

#include <QMainWindow>
#include <QMenu>
#include <QToolBar>

namespace voxloom::ui {
namespace {

bool hasReconstruction(const Scene& scene) {
    return scene.currentVolume() != nullptr && scene.currentVolume()->operation->name == "reconstruct";
}

class ReconstructionActions : public ActionMaker {
public:
    ReconstructionActions(QMainWindow& window, Viewport& viewport, Exports& exports, QMenu& menu)
        : ActionMaker(window, viewport, exports) {
        add(menu, "Open projections or sinograms…", {}, always, [this] {
            askForFile(window_, "Open a scan",
                       "Scans (*.h5 *.hdf5 *.hdf *.nxs *.nx *.tif *.tiff *.mrc *.mrcs *.st *.ali *.xtekct *.log)",
                       [this](const Path& file) { open(file); });
        });
        add(menu, "Open a folder of projections…", {}, always, [this] {
            askForFolder(window_, "Open a folder of TIFF or EDF projections",
                         [this](const auto& folders) { open(folders.front()); });
        });
        add(
            menu, "Reconstruct this stack", {},
            [](const Scene& scene) { return scene.currentVolume() != nullptr && scene.currentVolume()->isImageFile(); },
            [this] {
                const Layer stack = *workspace().scene().currentVolume();
                workspace().edit([&](Scene& scene) { scene.remove(stack.id); });
                open(stack.file);
            });
        menu.addSeparator();
        const auto isSelected = [](const Scene& scene) {
            return hasReconstruction(scene) && scene.currentVolume()->id == scene.selected;
        };
        QToolBar* bar = addBar("Reconstruction", isSelected);
        bar->addAction(addEdit(menu, "Find centre",
                               "Find the centre of rotation and the axis's tilt from the projections", {},
                               hasReconstruction, [](Scene& scene) {
                                   scene.at(scene.currentVolume()->id).recipe.set("center", "auto").set("tilt", "auto");
                               }));
        const auto isIterative = [](const Scene& scene) {
            return hasReconstruction(scene) &&
                   scene.currentVolume()->recipe.applies(scene.currentVolume()->recipe.describe("iterations"));
        };
        auto* stop = add(menu, "Stop iterating", {}, isIterative, [this] {
            const LayerId id = workspace().scene().currentVolume()->id;
            if (const auto done = static_cast<double>(workspace().status(id).residuals.size()); done > 0) {
                workspace().edit([&](Scene& scene) { scene.at(id).recipe.set("iterations", done); });
            }
        });
        stop->setToolTip("Keep the picture as it is now");
        bar->addAction(stop);
    }

private:
    void open(const Path& file) { workspace().openAs({file, "reconstruct"}); }
};

} // namespace

void addReconstructionActions(QMainWindow& window, Viewport& viewport, Exports& exports, QMenu& menu) {
    new ReconstructionActions(window, viewport, exports, menu);
}

} // namespace voxloom::ui
