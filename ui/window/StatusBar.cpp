#include "ui/window/StatusBar.h"

#include "core/base/Text.h"
#include "core/data/Colours.h"
#include "ui/QtText.h"

#include <QLabel>
#include <QProgressBar>
#include <QPushButton>

namespace voxloom::ui {
namespace {

QString durationOf(const LayerStatus& status) {
    return status.milliseconds < 1000 ? QString("%1 ms").arg(status.milliseconds, 0, 'f', 1)
                                      : QString("%1 s").arg(status.milliseconds / 1000, 0, 'f', 1);
}

} // namespace

StatusBar::StatusBar(render::Viewer& viewer, Exports& exports, QWidget* parent)
    : QStatusBar(parent), viewer_(&viewer), workspace_(&viewer.workspace()), exports_(&exports),
      readOut_(new QLabel(this)), progress_(new QProgressBar(this)), cancel_(new QPushButton("Cancel", this)),
      count_(new QLabel(this)), path_(new QLabel(this)) {
    path_->setObjectName("path");
    readOut_->setObjectName("read-out");
    count_->setObjectName("count");
    cancel_->setObjectName("cancel");
    progress_->setFixedWidth(17 * fontMetrics().height());
    // A long read-out must not push Cancel off a small screen.
    readOut_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    // The views would be resized if the bar grew when the button appears.
    setFixedHeight(cancel_->sizeHint().height() + 6);
    addWidget(readOut_, 1);
    for (QWidget* widget : std::initializer_list<QWidget*>{progress_, cancel_, count_, path_}) {
        addPermanentWidget(widget);
    }
    connect(cancel_, &QPushButton::clicked, this, [this] {
        workspace_->cancel();
        exports_->cancel();
    });
    connect(&exports, &Exports::started, this, &StatusBar::refresh);
    connect(&exports, &Exports::failed, this, &StatusBar::refresh, Qt::QueuedConnection);
    refresh();
}

void StatusBar::setReadOut(const QString& text) {
    readOut_->setText(text);
}

void StatusBar::refresh() {
    const auto& path = viewer_->path();
    path_->setText(qt(path.name()));
    path_->setToolTip(
        qt("Computing by " + path.name() + ", because " + path.reason + ".\nDrawing by " + path.glRenderer + "."));
    const auto activity = workspace_->activity();
    progress_->setVisible(activity || exports_->isBusy());
    cancel_->setVisible(activity || exports_->isBusy());
    progress_->setFormat("Writing");
    progress_->setValue(0);
    if (activity) {
        progress_->setFormat(qt(activity->stage) + " %p%");
        progress_->setValue(static_cast<int>(100 * activity->fraction));
    }
    if (const Layer* segments = workspace_->scene().currentSegments()) {
        const LayerStatus& status = workspace_->status(segments->id);
        count_->setText(status.segments ? qt(countText(status.segments->regions, "region")) + "   " + durationOf(status)
                                        : "");
        return;
    }
    if (const Layer* network = workspace_->scene().currentNetwork()) {
        const LayerStatus& status = workspace_->status(network->id);
        const QString time = network->file.empty() ? "   " + durationOf(status) : QString();
        count_->setText(
            status.working
                ? "Tracing…"
                : (status.network ? qt(countText(status.network->whole->branches.size(), "branch")) + time : ""));
        return;
    }
    if (const Layer* scan = workspace_->scene().find(workspace_->scene().selected);
        scan != nullptr && scan->operation->followsCursor) {
        const LayerStatus& status = workspace_->status(scan->id);
        count_->setText(QString(status.working ? "Filling the volume…   " : "") + "planes in " + durationOf(status));
        return;
    }
    const Layer* lines = workspace_->scene().currentLines();
    const LayerStatus& status = workspace_->status(lines != nullptr ? lines->id : 0);
    count_->setText(status.grid ? qt(countText(status.lines, "line")) + (status.working ? " so far" : "") + "   " +
                                      durationOf(status)
                                : "");
}

} // namespace voxloom::ui
