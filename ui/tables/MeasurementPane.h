#pragma once

#include "ui/window/Exports.h"

#include <QWidget>

class QTableWidget;

namespace voxloom::ui {

class ProfilePlot;

/// The named points, and the values along the ruler.
class MeasurementPane : public QWidget {
public:
    MeasurementPane(Viewport& viewport, Exports& exports, QWidget* parent);
    /// Of the selected image, or else the topmost.
    [[nodiscard]] const LineProfile& profile() const { return profile_; }

protected:
    void showEvent(QShowEvent* /*event*/) override { refresh(); }

private:
    [[nodiscard]] Workspace& workspace() const { return viewport_->viewer()->workspace(); }
    void editPoints(const std::function<void(std::vector<NamedPoint>&)>& change);
    void refresh();
    void plotProfile();

    Viewport* viewport_;
    QTableWidget* table_;
    ProfilePlot* plot_;
    LineProfile profile_;
    std::uint64_t revision_ = 0;
};

} // namespace voxloom::ui
