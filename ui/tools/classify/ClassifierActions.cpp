#include "core/base/Text.h"
#include "ui/window/actions/ActionMaker.h"
#include "ui/window/actions/Actions.h"

#include <QMenu>
#include <QToolBar>

namespace voxloom::ui {
namespace {

bool hasClassifier(const Scene& scene) {
    return scene.currentClassifier() != nullptr;
}

void takeNextClass(Scene& scene) {
    Layer& layer = scene.at(scene.currentClassifier()->id);
    const auto count = std::clamp<std::size_t>(split(layer.recipe.text("classes"), ",;").size(), 2, 16);
    layer.appearance.set("brush-class", static_cast<double>((layer.appearance.integer("brush-class") + 1U) % count));
    scene.selected = layer.id;
    scene.tool = Tool::Teach;
}

class ClassifierActions : public ActionMaker {
public:
    ClassifierActions(QMainWindow& window, Viewport& viewport, Exports& exports, QMenu& menu)
        : ActionMaker(window, viewport, exports) {
        QToolBar* bar = addBar("Classifier", hasClassifier);
        bar->addAction(addTool(menu, "Teach", "Paint strokes of the brush's class in a slice (Y)", Qt::Key_Y,
                               hasClassifier, Tool::Teach));
        bar->addAction(
            addEdit(menu, "Next class", "Teach the next class (Q)", Qt::Key_Q, hasClassifier, takeNextClass));
        bar->addAction(addTool(menu, "Erase strokes", "Rub strokes out (Shift+Y)", QKeySequence("Shift+Y"),
                               hasClassifier, Tool::Unteach));
        menu.addSeparator();
        addSaving(menu, "classifier", {}, "JSON (*.json)", &Scene::currentClassifier, "save-model");
    }
};

} // namespace

void addClassifierActions(QMainWindow& window, Viewport& viewport, Exports& exports, QMenu& menu) {
    new ClassifierActions(window, viewport, exports, menu);
}

} // namespace voxloom::ui
