#pragma once

#include "core/scene/Workspace.h"

#include <QTreeWidget>

namespace voxloom::ui {

/// The scene's layers, to select, hide and rename.
class LayerList : public QTreeWidget {
public:
    LayerList(Workspace& workspace, QWidget* parent);
    void refresh();

protected:
    /// An image that is dropped takes the place in the stack of the one that it lands on.
    void dropEvent(QDropEvent* event) override;

private:
    void present(const Layer& layer, QTreeWidgetItem& item);

    Workspace* workspace_;
    /// The layers in the order of their rows, parents first.
    std::vector<LayerId> order_;
    std::map<LayerId, QTreeWidgetItem*> items_;
    bool refreshing_ = false;
};

} // namespace voxloom::ui
