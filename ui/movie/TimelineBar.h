#pragma once

#include "ui/movie/MoviePlayer.h"

#include <QFrame>

class QDoubleSpinBox;
class QListWidget;
class QSlider;

namespace voxloom::ui {

/// The keyframes, and a time that takes the scene and the cameras to what they give there.
class TimelineBar : public QFrame {
public:
    TimelineBar(Viewport& viewport, MoviePlayer& player, QWidget* parent);
    /// At the bar's time, which then moves on if that was the last.
    void addKeyframe();

private:
    void goTo(double seconds);
    void follow();

    Viewport* viewport_;
    QDoubleSpinBox* time_;
    QSlider* slider_;
    QListWidget* keyframes_;
    std::vector<double> times_;
};

} // namespace voxloom::ui
