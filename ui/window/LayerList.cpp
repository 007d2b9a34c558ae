#include "ui/window/LayerList.h"

#include "core/base/Text.h"
#include "core/data/Colours.h"
#include "core/scene/Stacking.h"
#include "ui/QtText.h"
#include "ui/Theme.h"
#include "ui/panel/Editors.h"

#include <QDropEvent>
#include <QHeaderView>
#include <QScopedValueRollback>

namespace voxloom::ui {
namespace {

LayerId layerOf(const QTreeWidgetItem* item) {
    return item != nullptr ? item->data(0, Qt::UserRole).toInt() : 0;
}

/// The scene's order, with the stacked images in theirs.
std::vector<LayerId> rowOrderOf(const Scene& scene) {
    const auto stack = stackOf(scene);
    auto next = stack.begin();
    std::vector<LayerId> order;
    order.reserve(scene.layers.size());
    for (const auto& layer : scene.layers) {
        order.push_back(std::ranges::count(stack, layer.id) > 0 ? *next++ : layer.id);
    }
    std::ranges::stable_partition(order, [&](LayerId layer) { return scene.at(layer).parent == 0; });
    return order;
}

} // namespace

LayerList::LayerList(Workspace& workspace, QWidget* parent) : QTreeWidget(parent), workspace_(&workspace) {
    applyStyleSheet(*this);
    setAccessibleName("Layers");
    setColumnCount(2);
    setHeaderLabels({"Layers", ""});
    setIndentation(12);
    setRootIsDecorated(false);
    setItemsExpandable(false);
    setIconSize({10, 10});
    setEditTriggers(NoEditTriggers);
    setDragDropMode(InternalMove);
    header()->setStretchLastSection(false);
    header()->setSectionResizeMode(0, QHeaderView::Stretch);
    header()->setSectionResizeMode(1, QHeaderView::ResizeToContents);
    connect(this, &QTreeWidget::itemDoubleClicked, this, [this](QTreeWidgetItem* item) { editItem(item, 0); });
    connect(this, &QTreeWidget::currentItemChanged, this, [this](const QTreeWidgetItem* item) {
        if (!refreshing_ && workspace_->scene().find(layerOf(item)) != nullptr) {
            workspace_->edit([&](Scene& scene) { scene.selected = layerOf(item); });
        }
    });
    connect(this, &QTreeWidget::itemChanged, this, [this](const QTreeWidgetItem* item) {
        if (!refreshing_ && workspace_->scene().find(layerOf(item)) != nullptr) {
            workspace_->edit([&](Scene& scene) {
                Layer& layer = scene.at(layerOf(item));
                layer.visible = item->checkState(0) == Qt::Checked;
                layer.name = item->text(0).trimmed().isEmpty() ? layer.name : item->text(0).trimmed().toStdString();
            });
        }
    });
}

void LayerList::dropEvent(QDropEvent* event) {
    const LayerId target = layerOf(itemAt(event->position().toPoint()));
    workspace_->edit([&](Scene& scene) {
        const auto stack = stackOf(scene);
        const LayerId root = scene.find(target) != nullptr ? scene.rootOf(scene.at(target)).id : 0;
        restack(scene, layerOf(currentItem()), std::ranges::find(stack, root) - stack.begin());
    });
    // The rows follow the scene, and Qt must move none.
    event->setDropAction(Qt::IgnoreAction);
    event->accept();
    setState(NoState);
}

void LayerList::present(const Layer& layer, QTreeWidgetItem& item) {
    const LayerStatus& status = workspace_->status(layer.id);
    item.setText(0, qt(layer.name));
    item.setToolTip(0, qt(status.problem.empty() ? layer.file.string() : status.problem));
    item.setCheckState(0, layer.visible ? Qt::Checked : Qt::Unchecked);
    const bool ownColour = layer.hasLines() && layer.appearance.text("colour-by") == "bundle";
    item.setData(0, Qt::DecorationRole,
                 ownColour ? QVariant(colourOf(layer.appearance.numbers("colour"))) : QVariant());
    std::string detail = layer.isRoi() ? layer.recipe.text("role") : "";
    if (!status.problem.empty()) {
        detail = "⚠";
    } else if (layer.hasLabels()) {
        detail = status.segments ? countText(status.segments->regions) : "…";
    } else if (layer.hasNetwork()) {
        detail = status.network && !status.working ? countText(status.network->whole->branches.size()) : "…";
    } else if (layer.hasLines()) {
        detail = status.working && status.lines == 0 ? "…" : countText(status.lines);
    }
    item.setText(1, qt(detail));
    item.setForeground(1, palette().placeholderText());
}

void LayerList::refresh() {
    const QScopedValueRollback guard(refreshing_, true);
    const Scene& scene = workspace_->scene();
    // A layer that an undo brings back has its place among the others.
    if (const auto order = rowOrderOf(scene); std::exchange(order_, order) != order) {
        clear();
        items_.clear();
    }
    for (const LayerId id : order_) {
        const Layer& layer = scene.at(id);
        auto*& item = items_[layer.id];
        if (item == nullptr) {
            item = new QTreeWidgetItem(layer.parent != 0 ? items_.at(layer.parent) : invisibleRootItem());
            item->setData(0, Qt::UserRole, layer.id);
            item->setFlags((item->flags() | Qt::ItemIsEditable)
                               .setFlag(Qt::ItemIsDragEnabled, layer.parent == 0 && layer.appearance.has("stacking")));
            item->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);

            expandAll();
        }
        present(layer, *item);
    }
    if (layerOf(currentItem()) != scene.selected && items_.contains(scene.selected)) {
        setCurrentItem(items_.at(scene.selected));
    }
}

} // namespace voxloom::ui
