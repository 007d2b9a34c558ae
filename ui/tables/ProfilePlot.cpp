#include "ui/tables/ProfilePlot.h"

#include "ui/QtText.h"

#include <QPainter>

namespace voxloom::ui {

ProfilePlot::ProfilePlot(QWidget* parent, QString whenEmpty) : QWidget(parent), whenEmpty_(std::move(whenEmpty)) {
    setMinimumSize(260, 130);
}

void ProfilePlot::plot(const QString& title, std::vector<Spread> along, const std::array<std::string, 2>& ends,
                       const std::string& middle) {
    setAccessibleDescription(title);
    middle_ = qt(middle);
    ends_ = ends;
    title_ = title;
    along_ = std::move(along);
    update();
}

void ProfilePlot::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.fillRect(rect(), palette().base());
    double low = 1e300;
    double high = -1e300;
    for (const auto& [mean, deviation] : along_) {
        low = std::fmin(low, mean - deviation);
        high = std::fmax(high, mean + deviation);
    }
    painter.setPen(palette().placeholderText().color());
    if (low > high) {
        painter.drawText(rect(), Qt::AlignCenter, whenEmpty_);
        return;
    }
    high = std::max(high, low + 1e-6 * std::abs(low) + 1e-30);
    const double line = fontMetrics().height();
    const QRectF area = QRectF(rect()).adjusted(4.6 * line, 1.8 * line, -2 * line, -1.6 * line);
    painter.drawText(QRectF(0, 0, width(), 1.6 * line), Qt::AlignCenter,
                     fontMetrics().elidedText(title_, Qt::ElideRight, width()));
    for (const double share : {0.0, 0.5, 1.0}) {
        const double y = std::lerp(area.bottom(), area.top(), share);
        painter.drawText(QRectF(0, y - line, area.left() - 6, 2 * line), Qt::AlignRight | Qt::AlignVCenter,
                         QString::number(std::lerp(low, high, share), 'g', 3));
        const auto side = share == 0 ? Qt::AlignLeft : (share == 1 ? Qt::AlignRight : Qt::AlignHCenter);
        painter.drawText(QRectF(area.left(), area.bottom(), area.width(), 1.6 * line),
                         share == 0.5 ? middle_ : qt(ends_.at(static_cast<std::size_t>(share))),
                         QTextOption(Qt::AlignVCenter | side));
        painter.fillRect(QRectF(area.left(), y, area.width(), 1), palette().button());
    }

    QPolygonF curve;
    QPolygonF band;
    for (std::size_t node = 0; node < along_.size(); ++node) {
        const auto& [mean, deviation] = along_[node];
        const double x =
            std::lerp(area.left(), area.right(), static_cast<double>(node) / static_cast<double>(along_.size() - 1));
        const auto at = [&](double value) {
            return QPointF(x, std::lerp(area.bottom(), area.top(), (value - low) / (high - low)));
        };
        if (std::isfinite(mean)) {
            curve.append(at(mean));
            band.append(at(mean + deviation));
            band.prepend(at(mean - deviation));
        }
    }
    QColor colour = palette().accent().color();
    painter.setPen(QPen(colour, 2));
    painter.drawPolyline(curve);
    colour.setAlpha(60);
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    painter.drawPolygon(band);
}

} // namespace voxloom::ui
