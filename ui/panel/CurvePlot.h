#pragma once

#include "core/base/Parameters.h"

#include <QWidget>

#include <functional>

namespace voxloom::ui {

/// A Curve over a histogram. Its points are dragged, added by a click, and removed by a right click; or chosen with
/// Page Up and Page Down, moved with the arrow keys, and added and removed with Insert and Backspace.
class CurvePlot : public QWidget {
public:
    CurvePlot(std::function<void(const Numbers&)> send, QWidget* parent);
    /// `range` gives the values at the two ends.
    void present(const Numbers& curve, const std::vector<double>& histogram, Range range);
    [[nodiscard]] QPointF pixelOf(double x, double y) const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    [[nodiscard]] QRectF area() const;
    [[nodiscard]] QPointF placeOf(QPointF pixel) const;
    void insert(QPointF place);
    /// These act on the current point.
    void moveTo(QPointF place);
    void remove();
    void publish();

    std::function<void(const Numbers&)> send_;
    QList<QPointF> points_;
    std::vector<double> histogram_;
    Range range_;
    qsizetype current_ = 0;
    bool dragging_ = false;
};

} // namespace voxloom::ui
