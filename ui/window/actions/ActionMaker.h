#pragma once

#include "ui/window/Exports.h"

class QAction;
class QMainWindow;
class QMenu;
class QToolBar;

namespace voxloom::ui {

/// Makes a window's actions, each named by its text, and keeps them enabled only while they are possible.
class ActionMaker : public QObject {
public:
    using Condition = std::function<bool(const Scene&)>;

    ActionMaker(QMainWindow& window, Viewport& viewport, Exports& exports);

    static bool always(const Scene& /*scene*/) { return true; }
    static bool hasLayers(const Scene& scene) { return !scene.layers.empty(); }

    static bool hasLabels(const Scene& scene) { return scene.currentSegments() != nullptr; }
    static bool hasSelectedLabels(const Scene& scene) {
        return hasLabels(scene) && scene.currentSegments()->appearance.isSet("selected");
    }

protected:
    [[nodiscard]] Workspace& workspace() const { return viewport_->viewer()->workspace(); }
    /// Calls `present` now, and whenever the scene may have changed.
    void onSceneChange(const std::function<void(const Scene&)>& present);
    /// A bar that shows only while it is of use.
    QToolBar* addBar(const QString& title, const Condition& useful);
    /// With no words beside it.
    static void addIcon(QToolBar& bar, QAction* action);
    QAction* add(QMenu& menu, const QString& text, const QKeySequence& keys, const Condition& possible,
                 const std::function<void()>& act);
    QAction* addEdit(QMenu& menu, const QString& text, const QString& tip, const QKeySequence& keys,
                     const Condition& possible, const std::function<void(Scene&)>& change);
    /// Asks for a file, and saves a part of the current layer's result in it, as Exports::saveResult names that.
    QAction* addSaving(QMenu& menu, const QString& what, const QKeySequence& keys, const QString& filters,
                       const Layer* (Scene::*current)() const, const std::string& part = "output",
                       bool inVoxels = false);
    /// Takes a tool up, or puts it down again.
    QAction* addTool(QMenu& menu, const QString& text, const QString& tip, const QKeySequence& keys,
                     const Condition& possible, Tool tool);

    QMainWindow* window_;
    Viewport* viewport_;
    Exports* exports_;
};

} // namespace voxloom::ui
