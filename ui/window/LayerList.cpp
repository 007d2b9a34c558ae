#include "ui/window/LayerList.h"

#include "core/base/Text.h"
#include "core/data/Colours.h"
#include "ui/QtText.h"
#include "ui/Theme.h"
#include "ui/panel/Editors.h"

#include <QHeaderView>
#include <QScopedValueRollback>

namespace voxloom::ui {
namespace {

LayerId layerOf(const QTreeWidgetItem* item) {
    return item != nullptr ? item->data(0, Qt::UserRole).toInt() : 0;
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
}

void LayerList::refresh() {
    const QScopedValueRollback guard(refreshing_, true);
    const Scene& scene = workspace_->scene();
    // A layer that an undo brings back has its place among the others.
    if (!std::ranges::equal(items_, scene.layers, {}, [](const auto& entry) { return entry.first; }, &Layer::id)) {
        clear();
        items_.clear();
    }
    for (const auto& layer : scene.layers) {
        auto*& item = items_[layer.id];
        if (item == nullptr) {
            item = new QTreeWidgetItem(layer.parent != 0 ? items_.at(layer.parent) : invisibleRootItem());
            item->setData(0, Qt::UserRole, layer.id);
            item->setFlags(item->flags() | Qt::ItemIsEditable);
            item->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
            item->setForeground(1, QColor(0xa9, 0xb0, 0xba));
            expandAll();
        }
        present(layer, *item);
    }
    if (layerOf(currentItem()) != scene.selected && items_.contains(scene.selected)) {
        setCurrentItem(items_.at(scene.selected));
    }
}

} // namespace voxloom::ui
