#pragma once

#include "core/scene/Workspace.h"

#include <QTreeWidget>

namespace voxloom::ui {

/// The scene's layers, to select, hide and rename.
class LayerList : public QTreeWidget {
public:
    LayerList(Workspace& workspace, QWidget* parent);
    void refresh();

private:
    void present(const Layer& layer, QTreeWidgetItem& item);

    Workspace* workspace_;
    std::map<LayerId, QTreeWidgetItem*> items_;
    bool refreshing_ = false;
};

} // namespace voxloom::ui
