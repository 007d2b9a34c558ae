#include "ui/window/actions/ActionMaker.h"

#include "ui/Dialogs.h"
#include "ui/Icons.h"
#include "ui/QtText.h"
#include "ui/Theme.h"

#include <QMainWindow>
#include <QMenu>
#include <QToolBar>

namespace voxloom::ui {

ActionMaker::ActionMaker(QMainWindow& window, Viewport& viewport, Exports& exports)
    : QObject(&window), window_(&window), viewport_(&viewport), exports_(&exports) {}

void ActionMaker::onSceneChange(const std::function<void(const Scene&)>& present) {
    present(workspace().scene());
    connect(viewport_, &Viewport::changed, this, [this, present] { present(workspace().scene()); });
}

QToolBar* ActionMaker::addBar(const QString& title, const Condition& useful) {
    QToolBar* bar = window_->addToolBar(title);
    applyStyleSheet(*bar);
    bar->setMovable(false);
    bar->setIconSize(QSize(1, 1) * (1.2 * bar->fontMetrics().height()));
    bar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    bar->toggleViewAction()->setVisible(false);
    onSceneChange([bar, useful](const Scene& scene) { bar->setVisible(useful(scene)); });
    return bar;
}

void ActionMaker::addIcon(QToolBar& bar, QAction* action) {
    action->setPriority(QAction::LowPriority);
    if (action->toolTip() != action->text()) {

        action->setToolTip(action->text() + ": " + action->toolTip());
    }
    bar.addAction(action);
}

QAction* ActionMaker::add(QMenu& menu, const QString& text, const QKeySequence& keys, const Condition& possible,
                          const std::function<void()>& act) {
    auto* action = menu.addAction(text, keys, this, [this, possible, act] {
        if (possible(workspace().scene())) {
            act();
        }
    });
    action->setObjectName(text);
    action->setIconText(text);
    action->setIcon(iconFor(text));
    action->setIconVisibleInMenu(false);
    onSceneChange([action, possible](const Scene& scene) { action->setEnabled(possible(scene)); });
    return action;
}

QAction* ActionMaker::addEdit(QMenu& menu, const QString& text, const QString& tip, const QKeySequence& keys,
                              const Condition& possible, const std::function<void(Scene&)>& change) {
    auto* action = add(menu, text, keys, possible, [this, change] { workspace().edit(change); });
    action->setToolTip(tip);
    return action;
}

QAction* ActionMaker::addSaving(QMenu& menu, const QString& what, const QKeySequence& keys, const QString& filters,
                                const Layer* (Scene::*current)() const, const std::string& part, bool inVoxels) {
    const auto isThere = [current](const Scene& scene) { return (scene.*current)() != nullptr; };
    return add(menu, "Save " + what + "…", keys, isThere, [=, this] {
        const Scene& scene = workspace().scene();
        const Layer& layer = *(scene.*current)();
        const QString name =
            layer.hasLines() ? qt(layer.name) : qt((layer.hasVolume() ? layer : scene.rootOf(layer)).name) + " " + what;
        askWhereToSave(window_, "Save " + what, QString(name).replace('.', '_'), filters,
                       [this, part, inVoxels, id = layer.id](const Path& file) {
                           exports_->saveResult(id, file, part, inVoxels);
                       });
    });
}

QAction* ActionMaker::addTool(QMenu& menu, const QString& text, const QString& tip, const QKeySequence& keys,
                              const Condition& possible, Tool tool) {
    auto* action = addEdit(menu, text, tip, keys, possible, [tool](Scene& scene) {
        if ((tool == Tool::Ruler || tool == Tool::Angle) && scene.tool == tool) {
            scene.view.set(tool == Tool::Ruler ? "ruler" : "angle", {});
        }
        scene.tool = scene.tool == tool ? Tool::Point : tool;
    });
    action->setCheckable(true);
    action->setData(static_cast<int>(tool));
    onSceneChange(
        [action, tool, possible](const Scene& scene) { action->setChecked(scene.tool == tool && possible(scene)); });
    return action;
}

} // namespace voxloom::ui
