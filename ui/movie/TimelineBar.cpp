#include "ui/movie/TimelineBar.h"

#include "core/base/Text.h"
#include "ui/QtText.h"

#include <QAction>
#include <QDoubleSpinBox>
#include <QGridLayout>
#include <QListWidget>
#include <QPushButton>
#include <QSlider>

namespace voxloom::ui {

TimelineBar::TimelineBar(Viewport& viewport, MoviePlayer& player, QWidget* parent)
    : QFrame(parent), viewport_(&viewport), time_(new QDoubleSpinBox(this)), slider_(new QSlider(Qt::Horizontal, this)),
      keyframes_(new QListWidget(this)) {
    setObjectName("timeline");
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(6, 4, 6, 4);
    const auto addButton = [&](const QString& text, const QString& tip, int row, int column,
                               const std::function<void()>& act) {
        auto* button = new QPushButton(text, this);
        button->setObjectName(text + " button");
        button->setToolTip(tip);
        connect(button, &QPushButton::clicked, this, act);
        grid->addWidget(button, row, column);
    };
    addButton("Add keyframe", "Hold the cameras, the slices and every parameter as they are now, at this time", 0, 0,
              [this] { addKeyframe(); });
    addButton("Remove keyframe", "Remove the keyframe at this time", 1, 0, [this] {
        viewport_->viewer()->workspace().edit([&](Scene& scene) {
            std::erase_if(scene.keyframes, [&](const Keyframe& keyframe) {
                return std::abs(keyframe.seconds - time_->value()) < 0.005;
            });
        });
    });
    addButton("Preview", "Play the movie; any key or click stops it", 0, 3, [&player] { player.preview(); });
    addButton("Save movie…", "As Figures and movies in the panel has it", 1, 3,
              [this] { window()->findChild<QAction*>("Save movie…")->trigger(); });
    time_->setObjectName("time");
    time_->setAccessibleName("Time");
    time_->setRange(0, 3600);
    time_->setSuffix(" s");
    time_->setKeyboardTracking(false);
    slider_->setAccessibleName("Time slider");
    keyframes_->setAccessibleName("Keyframes");
    keyframes_->setFlow(QListView::LeftToRight);
    keyframes_->setSpacing(2);
    keyframes_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    keyframes_->setFixedHeight(fontMetrics().height() + 12);
    grid->addWidget(time_, 0, 1);
    grid->addWidget(slider_, 0, 2);
    grid->addWidget(keyframes_, 1, 1, 1, 2);
    grid->setColumnStretch(2, 1);
    connect(time_, &QDoubleSpinBox::valueChanged, this, &TimelineBar::goTo);
    connect(slider_, &QSlider::valueChanged, this, [this](int hundredths) { time_->setValue(hundredths / 100.0); });
    connect(keyframes_, &QListWidget::currentRowChanged, this, [this](int row) {
        if (row >= 0) {
            time_->setValue(times_.at(row));
        }
    });
    connect(&viewport, &Viewport::changed, this, &TimelineBar::follow);
    hide();
}

void TimelineBar::addKeyframe() {
    show();
    viewport_->whenSettled([this, seconds = time_->value()](render::Viewer& viewer) {
        const Keyframe keyframe = keyframeOf(viewer.workspace(), viewer.cameraLayout(), seconds);
        viewer.workspace().edit([&](Scene& scene) { voxloom::addKeyframe(scene, keyframe); });
        if (viewer.workspace().scene().keyframes.back().seconds == seconds) {
            time_->setValue(seconds + 3);
        }
    });
}

void TimelineBar::goTo(double seconds) {
    render::Viewer& viewer = *viewport_->viewer();
    // Beyond the last keyframe, the next is being made.
    if (const auto& keyframes = viewer.workspace().scene().keyframes;
        !keyframes.empty() && seconds <= keyframes.back().seconds) {
        const Moment moment = momentAt({viewer.workspace().scene(), viewer.cameraLayout()}, seconds);
        viewer.workspace().edit([&](Scene& scene) { scene = moment.scene; });
        viewer.holdCameras(moment.cameraLayout);
        viewport_->update();
    }
    follow();
}

void TimelineBar::follow() {
    const auto& keyframes = viewport_->viewer()->workspace().scene().keyframes;
    const QSignalBlocker quietList(keyframes_);
    const QSignalBlocker quietSlider(slider_);
    if (!std::ranges::equal(times_, keyframes, {}, {}, &Keyframe::seconds)) {
        times_.clear();
        keyframes_->clear();
        for (const auto& keyframe : keyframes) {
            times_.push_back(keyframe.seconds);
            keyframes_->addItem(qt("◆ " + numberText(keyframe.seconds, 6) + " s"));
        }
        setVisible(isVisible() || !keyframes.empty());
    }
    const auto here = std::ranges::find(times_, time_->value());
    keyframes_->setCurrentRow(here != times_.end() ? static_cast<int>(here - times_.begin()) : -1);
    slider_->setMaximum(static_cast<int>(100 * std::max(times_.empty() ? 0 : times_.back() + 3, 10.0)));
    slider_->setValue(static_cast<int>(std::lround(100 * time_->value())));
}

} // namespace voxloom::ui
