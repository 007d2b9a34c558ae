#include "ui/Dialogs.h"
#include "ui/QtText.h"
#include "ui/tables/RegionList.h"
#include "ui/tools/segment/RegionEdits.h"
#include "ui/window/actions/ActionMaker.h"
#include "ui/window/actions/Actions.h"

#include <QInputDialog>
#include <QMainWindow>
#include <QMenu>
#include <QToolBar>

namespace voxloom::ui {
namespace {

bool hasWatershed(const Scene& scene) {
    return ActionMaker::hasLabels(scene) && scene.currentSegments()->recipe.has("paint");
}
std::size_t selectedCount(const Scene& scene) {
    const auto* points = ActionMaker::hasLabels(scene)
                             ? std::get_if<Numbers>(&scene.currentSegments()->appearance.get("selected"))
                             : nullptr;
    return points != nullptr ? points->size() / 3 : 0;
}

class SegmentActions : public ActionMaker {
public:
    SegmentActions(QMainWindow& window, Viewport& viewport, Exports& exports, QMenu& menu, RegionList& list)
        : ActionMaker(window, viewport, exports), menu_(&menu) {
        bar_ = addBar("Markers", hasWatershed);
        addMarking();
        bar_ = addBar("Segments", hasLabels);
        addEditing();
        addFiles();
        menu.addSeparator();
        auto* toggle = add(menu, "Table of regions", {}, always, [] {});
        toggle->setCheckable(true);
        toggle->setChecked(true);
        connect(toggle, &QAction::toggled, &list, &RegionList::setWanted);
    }

private:
    void addMarking() {
        bar_->addAction(addTool(*menu_, "Mark object", "Click or paint inside an object; each stroke is a new one (M)",
                                Qt::Key_M, hasWatershed, Tool::PaintObject));
        bar_->addAction(addTool(*menu_, "Mark background", "Click or paint outside the objects (B)", Qt::Key_B,
                                hasWatershed, Tool::PaintBackground));
        bar_->addAction(addTool(*menu_, "Erase", "Rub out painted markers (E)", Qt::Key_E, hasWatershed, Tool::Erase));
    }

    void addEditing() {
        menu_->addSeparator();
        const auto addOne = [&](const QString& text, const QString& tip, const QKeySequence& keys,
                                const Condition& possible, void (RegionEdits::*edit)()) {
            auto* action = add(*menu_, text, keys, possible,
                               [this, edit] { change(workspace().scene().currentSegments()->id, edit); });
            action->setToolTip(tip + " (" + keys.toString() + ")");
            bar_->addAction(action);
        };
        addOne(
            "Join", "Make one region of those that are selected; Ctrl+click selects several", Qt::Key_J,
            [](const Scene& scene) { return selectedCount(scene) > 1; }, &RegionEdits::join);
        addOne(
            "Split", "Undo the selected region's last merge", Qt::Key_X,
            [](const Scene& scene) { return hasSelectedLabels(scene) && hasWatershed(scene); }, &RegionEdits::split);
        addOne("Hide", "Hide the selected regions", Qt::Key_H, hasSelectedLabels, &RegionEdits::hide);
        addOne("Isolate", "Show only the selected regions", Qt::Key_I, hasSelectedLabels, &RegionEdits::isolate);
        addOne(
            "Show all", "Show the hidden regions again", Qt::Key_A,
            [](const Scene& scene) {
                return hasLabels(scene) && (scene.currentSegments()->appearance.isSet("hidden") ||
                                            scene.currentSegments()->appearance.isSet("isolated"));
            },
            &RegionEdits::showAll);
        bar_->addAction(add(
            *menu_, "Name…", Qt::Key_N, [](const Scene& scene) { return selectedCount(scene) == 1; },
            [this] { askForName(); }));
    }

    void addFiles() {
        menu_->addSeparator();
        bar_->addSeparator();
        bar_->addAction(addSaving(*menu_, "labels", QKeySequence("Ctrl+L"), volumeFilters, &Scene::currentSegments));
        addSaving(*menu_, "region table", {}, "CSV (*.csv)", &Scene::currentSegments, "table");
        addSaving(*menu_, "masked map", {}, volumeFilters, &Scene::currentSegments, "masked-map");
        addSaving(*menu_, "surfaces", {}, "STL (*.stl);;PLY (*.ply);;OBJ (*.obj)", &Scene::currentSegments, "surfaces");
    }

    void change(LayerId layer, const std::function<void(RegionEdits&)>& edit) {
        viewport_->whenSettled([layer, edit](render::Viewer& viewer) {
            RegionEdits edits(viewer.workspace(), layer);
            edit(edits);
        });
    }

    void askForName() {
        const Layer& layer = *workspace().scene().currentSegments();
        auto* dialog = new QInputDialog(window_);
        dialog->setAttribute(Qt::WA_DeleteOnClose);
        dialog->setWindowTitle("Name the region");
        dialog->setLabelText("Name");
        connect(dialog, &QInputDialog::textValueSelected, this,
                [this, id = layer.id, point = pointOf(layer.appearance.numbers("selected"))](const QString& name) {
                    change(id, [point, text = name.trimmed().toStdString()](RegionEdits& edits) {
                        edits.rename(point, text);
                    });
                });
        dialog->open();
    }

    QMenu* menu_;
    QToolBar* bar_ = nullptr;
};

} // namespace

void addSegmentActions(QMainWindow& window, Viewport& viewport, Exports& exports, QMenu& menu, RegionList& list) {
    new SegmentActions(window, viewport, exports, menu, list);
}

} // namespace voxloom::ui
