#include "core/scene/Slicing.h"
#include "ui/QtText.h"
#include "ui/Theme.h"
#include "ui/window/actions/ActionMaker.h"
#include "ui/window/actions/Actions.h"

#include <QMainWindow>
#include <QMenu>
#include <QToolBar>

namespace voxloom::ui {
namespace {

class ViewActions : public ActionMaker {
public:
    ViewActions(QMainWindow& window, Viewport& viewport, const Helpers& helpers, QMenu& menu, QToolBar& bar)
        : ActionMaker(window, viewport, helpers.exports), menu_(&menu), bar_(&bar) {
        addIcon(bar, add(menu, "Reset views", Qt::Key_R, hasLayers, [this] {
                    viewport_->viewer()->resetCameras();
                    viewport_->update();
                }));
        addLayouts();
        menu.addSeparator();
        addSpaceActions();
        menu.addSeparator();
        addSliceActions();
        menu.addSeparator();
        addMeasuring(helpers.measurements);
        menu.addSeparator();
        addEdit(
            menu, "Automatic contrast", "", {}, [](const Scene& scene) { return scene.currentVolume() != nullptr; },
            [](Scene& scene) {
                scene.at(scene.currentVolume()->id)
                    .appearance.set("level", {})
                    .set("window", {})
                    .set("gamma", {})
                    .set("ct-window", {});
            });
        addEdit(
            menu, "Put the tool down", "", Qt::Key_Escape, [](const Scene& scene) { return scene.tool != Tool::Point; },
            [](Scene& scene) { scene.tool = Tool::Point; });
        add(menu, "Go to the views", Qt::Key_F6, always, [this] { viewport_->setFocus(); });
        auto* theme = add(menu, "Light theme", {}, always, [] { chooseTheme(!isThemeLight()); });
        theme->setCheckable(true);
        theme->setChecked(isThemeLight());
    }

private:
    void addLayouts() {
        for (const int views : {1, 2, 4}) {
            const QString name = views == 1 ? "One view" : (views == 2 ? "Two views" : "Four views");
            addIcon(*bar_, add(*menu_, name, qt("Ctrl+" + std::to_string(views)), hasLayers, [this, views] {
                auto& cameras = viewport_->viewer()->cameras();
                auto layout = cameras.cameraLayout();
                layout.maximised = -1;
                cameras.restore(layout);
                workspace().edit(
                    [&](Scene& scene) { scene.view.set("layout", nextLayout(views, scene.view.text("layout"))); });
                viewport_->update();
            }));
        }
    }

    /// Asking again for as many views goes on to the next slice.
    static std::string nextLayout(int views, const std::string& now) {
        using Names = std::vector<std::string>;
        const Names names = views == 1 ? Names{"3d", "axial", "coronal", "sagittal"}
                                       : (views == 2 ? Names{"axial-3d", "coronal-3d", "sagittal-3d"} : Names{"four"});
        const auto found = std::ranges::find(names, now);
        return names.end() - found > 1 ? found[1] : names.front();
    }

    QAction* addSwitch(const QString& text, const QKeySequence& keys, const char* setting) {
        auto* action = addEdit(*menu_, text, "", keys, hasLayers,
                               [setting](Scene& scene) { scene.view.set(setting, !scene.view.flag(setting)); });
        action->setCheckable(true);
        onSceneChange([action, setting](const Scene& scene) { action->setChecked(scene.view.flag(setting)); });
        return action;
    }

    void addSpaceActions() {
        QMenu& sides = *menu_->addMenu("Look from");
        for (int side = 0; side < 6; ++side) {
            const auto name =
                std::array{"+x (right)", "−x (left)", "+y (front)", "−y (back)", "+z (above)", "−z (below)"}.at(side);
            add(sides, QString("Look from ") + name, {}, hasLayers, [this, side] {
                render::Viewer& viewer = *viewport_->viewer();
                viewer.cameras().lookFrom(glm::dmat3(side % 2 == 0 ? 1 : -1)[side / 2], viewer.drawList().isAnatomy());
                viewport_->update();
            });
        }
        addSwitch("Orthographic", {}, "orthographic");
        addIcon(*bar_, addSwitch("Soft shadows", {}, "shadows"));
        addIcon(*bar_, addTool(*menu_, "Crop in 3D", "Drag a face of the box in 3D, or a slice that cuts it", {},
                               hasLayers, Tool::Crop));
        addEdit(*menu_, "Show everything in 3D", "", {}, hasLayers, [](Scene& scene) {
            for (const auto& row : scene.view.table()) {
                if (row.name.starts_with("crop-") || row.name.starts_with("cut-")) {
                    scene.view.set(row.name, {});
                }
            }
        });
    }

    void addSliceActions() {
        addIcon(*bar_, addTool(*menu_, "Turn the slices", "Drag around the crosshair in a slice to turn all three", {},
                               hasLayers, Tool::TurnSlices));
        addEdit(*menu_, "Slices along the image's axes", "", {}, hasLayers, [this](Scene& scene) {
            const Layer* volume = scene.currentVolume();
            const auto grid = volume != nullptr ? workspace().status(volume->id).grid : workspace().grid();
            turnSlices(scene.view.set("along", {}), ownAxesOf(grid.value_or(Grid{})));
        });
        addEdit(*menu_, "Slices along the world's axes", "", {}, hasLayers,
                [](Scene& scene) { turnSlices(scene.view.set("along", {}), glm::dmat3(1)); });
        addIcon(*bar_, addTool(
                           *menu_, "Pick a line", "Click a streamline or a branch to see which it is", {},
                           [](const Scene& scene) {
                               return std::ranges::any_of(scene.layers, [](const Layer& layer) {
                                   return layer.hasLines() || layer.hasNetwork();
                               });
                           },
                           Tool::PickLine));
        addEdit(
            *menu_, "Slices across the picked line", "", {},
            [](const Scene& scene) { return scene.view.isSet("path"); },
            [](Scene& scene) {
                scene.view.set("along", shareOfPathNear(scene.view, scene.cursor));
                followPath(scene);
            });
    }

    void addMeasuring(QWidget& pane) {
        addIcon(*bar_,
                addTool(*menu_, "Ruler",
                        "Drag in a slice to measure a length; Measurements, in the View menu, plots the values (L)",
                        Qt::Key_L, hasLayers, Tool::Ruler));
        addIcon(*bar_, addTool(*menu_, "Angle", "Click three points in the slices; the second is the vertex", {},
                               hasLayers, Tool::Angle));
        addIcon(*bar_, addTool(*menu_, "Name a point", "Click in a slice, and name the point under Measurements", {},
                               hasLayers, Tool::NamePoint));
        auto* toggle = add(*menu_, "Measurements", {}, always, [&pane] { pane.setVisible(pane.isHidden()); });
        toggle->setCheckable(true);
        connect(menu_, &QMenu::aboutToShow, toggle, [toggle, &pane] { toggle->setChecked(pane.isVisible()); });
        connect(window_->findChild<QAction*>("Name a point"), &QAction::triggered, &pane,
                [&pane](bool isOn) { pane.setVisible(isOn || pane.isVisible()); });
    }

    QMenu* menu_;
    QToolBar* bar_;
};

} // namespace

void addViewActions(QMainWindow& window, Viewport& viewport, const Helpers& helpers, QMenu& menu, QToolBar& bar) {
    new ViewActions(window, viewport, helpers, menu, bar);
}

} // namespace voxloom::ui
