#pragma once

#include "ui/window/Exports.h"

#include <QStatusBar>

class QLabel;
class QProgressBar;
class QPushButton;

namespace voxloom::ui {

/// The read-out, the progress of long work, the current lines' count and time, and the compute path.
class StatusBar : public QStatusBar {
public:
    StatusBar(render::Viewer& viewer, Exports& exports, QWidget* parent);
    void refresh();
    void setReadOut(const QString& text);

private:
    render::Viewer* viewer_;
    Workspace* workspace_;
    Exports* exports_;
    QLabel* readOut_;
    QProgressBar* progress_;
    QPushButton* cancel_;
    QLabel* count_;
    QLabel* path_;
};

} // namespace voxloom::ui
