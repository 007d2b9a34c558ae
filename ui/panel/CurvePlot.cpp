#include "ui/panel/CurvePlot.h"

#include "core/base/Text.h"
#include "ui/QtText.h"

#include <QMouseEvent>
#include <QPainter>

namespace voxloom::ui {

CurvePlot::CurvePlot(std::function<void(const Numbers&)> send, QWidget* parent)
    : QWidget(parent), send_(std::move(send)) {
    setFixedHeight(8 * fontMetrics().height());
    setFocusPolicy(Qt::StrongFocus);
}

void CurvePlot::present(const Numbers& curve, const std::vector<double>& histogram, Range range) {
    if (!dragging_) {
        points_.clear();
        for (std::size_t first = 0; first < curve.size(); first += 2) {
            points_.append({curve[first], curve[first + 1]});
        }
        current_ = std::clamp<qsizetype>(points_.size() - 1, 0, current_);
    }
    histogram_ = histogram;
    range_ = range;
    update();
}

QRectF CurvePlot::area() const {
    return QRectF(rect()).adjusted(5, 5, -5, -fontMetrics().height() - 4);
}

QPointF CurvePlot::pixelOf(double x, double y) const {
    return area().bottomLeft() + QPointF(x * area().width(), -y * area().height());
}

QPointF CurvePlot::placeOf(QPointF pixel) const {
    return {(pixel.x() - area().left()) / area().width(), (area().bottom() - pixel.y()) / area().height()};
}

void CurvePlot::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(area(), palette().base());
    // On a logarithmic scale, or the background's peak would leave nothing else to see.
    const double tallest = histogram_.empty() ? 0 : std::log1p(1e4 * std::ranges::max(histogram_));
    const auto bins = static_cast<double>(histogram_.size());
    for (int bin = 0; tallest > 0 && bin < std::ssize(histogram_); ++bin) {
        painter.fillRect(
            QRectF(pixelOf(bin / bins, std::log1p(1e4 * histogram_[bin]) / tallest), pixelOf((bin + 1) / bins, 0)),
            palette().mid());
    }
    painter.setPen(palette().placeholderText().color());
    painter.drawText(rect(), Qt::AlignBottom | Qt::AlignLeft, qt(numberText(range_.low, 4)));
    painter.drawText(rect(), Qt::AlignBottom | Qt::AlignRight, qt(numberText(range_.high, 4)));
    if (points_.isEmpty()) {
        return;
    }
    QPolygonF line{pixelOf(0, points_.front().y())};
    for (const auto point : points_) {
        line.append(pixelOf(point.x(), point.y()));
    }
    line.append(pixelOf(1, points_.back().y()));
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(palette().accent(), 2));
    painter.drawPolyline(line);
    for (qsizetype point = 0; point < points_.size(); ++point) {
        painter.setBrush(point == current_ && hasFocus() ? palette().text() : palette().base());
        painter.drawEllipse(line[point + 1], 3.5, 3.5);
    }
}

void CurvePlot::publish() {
    Numbers curve;
    for (const auto point : points_) {
        curve.insert(curve.end(), {point.x(), point.y()});
    }
    send_(curve);
    update();
}

void CurvePlot::insert(QPointF place) {
    current_ = std::ranges::count_if(points_, [&](QPointF point) { return point.x() < place.x(); });
    points_.insert(current_, place);
    moveTo(place);
}

void CurvePlot::moveTo(QPointF place) {
    const double least = current_ > 0 ? points_[current_ - 1].x() : 0;
    const double most = current_ + 1 < points_.size() ? points_[current_ + 1].x() : 1;
    points_[current_] = {std::clamp(std::round(1000 * place.x()) / 1000, least, std::max(least, most)),
                         std::clamp(std::round(1000 * place.y()) / 1000, 0.0, 1.0)};
    publish();
}

void CurvePlot::remove() {
    if (points_.size() > 2) {
        points_.removeAt(current_);
        current_ = std::min(current_, points_.size() - 1);
        publish();
    }
}

void CurvePlot::mousePressEvent(QMouseEvent* event) {
    constexpr double reachPixels = 9;
    const auto distanceTo = [&](QPointF point) {
        return QLineF(pixelOf(point.x(), point.y()), event->position()).length();
    };
    const auto nearest = std::ranges::min_element(points_, {}, distanceTo);
    const bool caught = nearest != points_.end() && distanceTo(*nearest) <= reachPixels;
    current_ = caught ? nearest - points_.begin() : current_;
    dragging_ = event->button() == Qt::LeftButton;
    if (dragging_ && !caught) {
        insert(placeOf(event->position()));
    } else if (caught && event->button() == Qt::RightButton) {
        remove();
    }
}

void CurvePlot::mouseMoveEvent(QMouseEvent* event) {
    if (dragging_) {
        moveTo(placeOf(event->position()));
    }
}

void CurvePlot::mouseReleaseEvent(QMouseEvent* /*event*/) {
    dragging_ = false;
}

void CurvePlot::keyPressEvent(QKeyEvent* event) {
    const std::map<int, QPointF> moves{
        {Qt::Key_Left, {-0.01, 0}}, {Qt::Key_Right, {0.01, 0}}, {Qt::Key_Up, {0, 0.02}}, {Qt::Key_Down, {0, -0.02}}};
    const int key = points_.isEmpty() ? 0 : event->key();
    if (moves.contains(key)) {
        moveTo(points_[current_] + moves.at(key));
    } else if (key == Qt::Key_PageUp || key == Qt::Key_PageDown) {
        current_ = (current_ + (key == Qt::Key_PageDown ? 1 : points_.size() - 1)) % points_.size();
        update();
    } else if (key == Qt::Key_Insert) {
        insert(points_[current_] + QPointF(0.03, 0));
    } else if (key == Qt::Key_Backspace) {
        remove();
    } else {
        QWidget::keyPressEvent(event);
    }
}

} // namespace voxloom::ui
