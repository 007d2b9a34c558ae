#include "ui/panel/PatchView.h"

#include "core/base/Text.h"
#include "ui/QtText.h"

#include <QPainter>

namespace voxloom::ui {
namespace {

/// Both patches share one scale, on which the tube is bright whatever its polarity.
QImage imageOf(std::span<const float> both, std::size_t patch) {
    const auto [least, greatest] = std::ranges::minmax(both);
    QImage image(patchWidth, patchLength, QImage::Format_RGB32);
    for (int place = 0; place < patchWidth * patchLength; ++place) {
        const float share =
            (both[patch * patchWidth * patchLength + place] - least) / std::max(greatest - least, 1e-9F);
        image.setPixelColor(place % patchWidth, place / patchWidth, QColor::fromRgbF(share, share, share));
    }
    return image;
}

} // namespace

PatchView::PatchView(QWidget* parent) : QWidget(parent) {
    setObjectName("patches");
    setToolTip(
        "What the tracer saw at the selected place, in two planes through the axis. Click a tube to choose the place.");
    setFixedHeight(11 * fontMetrics().height());
    hide();
}

void PatchView::present(const LayerStatus& status) {
    setVisible(status.network && status.network->patches);
    if (std::exchange(outcome_, status.network) != status.network) {
        unit_ = status.grid ? qt(status.grid->unit) : "";
        update();
    }
}

void PatchView::paintEvent(QPaintEvent* /*event*/) {
    if (!outcome_ || !outcome_->patches || !outcome_->inspected) {
        return;
    }
    QPainter painter(this);
    painter.setPen(palette().placeholderText().color());
    const int line = fontMetrics().height();
    const QSize size(width() / 2 - 4, 4 * line);
    for (int side = 0; side < 2; ++side) {
        const int left = side * (size.width() + 8);
        painter.drawText(left, line, side == 0 ? "Winning patches" : "Template");
        for (int patch = 0; patch < 2; ++patch) {
            painter.drawImage(QRect({left, line + 4 + patch * (size.height() + 3)}, size),
                              imageOf(side == 0 ? outcome_->patches->values : outcome_->patches->weights, patch));
        }
    }
    painter.drawText(0, height() - 5,
                     qt("Cost " + numberText(outcome_->inspected->cost, 2) + ", radius " +
                        numberText(outcome_->inspected->radius, 3) + " ") +
                         unit_);
}

} // namespace voxloom::ui
