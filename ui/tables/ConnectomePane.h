#pragma once

#include "ui/views/Viewport.h"

class QAbstractButton;

namespace voxloom::ui {

class ConnectomeMatrix;

/// The current lines' connectome. It shows while they have an atlas.
class ConnectomePane : public QWidget {
public:
    ConnectomePane(Viewport& viewport, QWidget* parent);

private:
    void follow();
    /// The one that is chosen already, or none, shows all lines again.
    void choose(const Numbers& connection);

    Workspace* workspace_;
    ConnectomeMatrix* matrix_;
    QAbstractButton* all_;
    QAbstractButton* graph_;
};

} // namespace voxloom::ui
