#pragma once

#include "ui/Background.h"
#include "ui/tables/ProfilePlot.h"
#include "ui/views/Viewport.h"

class QComboBox;

namespace voxloom::ui {

/// The current network's Sholl counts, its radius from the root to the selected place, or its distribution of radii.
class NetworkPlot : public QWidget {
public:
    NetworkPlot(Viewport& viewport, QWidget* parent);

private:
    void follow();

    Workspace* workspace_;
    QComboBox* kind_;
    ProfilePlot* plot_;
    /// What is shown, or being measured.
    std::tuple<std::shared_ptr<const Proofread>, Numbers, int> shown_;
    Background background_;
};

} // namespace voxloom::ui
