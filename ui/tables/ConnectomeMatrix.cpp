#include "ui/tables/ConnectomeMatrix.h"

#include "core/base/Text.h"
#include "core/data/Colours.h"
#include "ui/QtText.h"

#include <QMouseEvent>
#include <QPainter>

namespace voxloom::ui {

ConnectomeMatrix::ConnectomeMatrix(QWidget* parent) : QWidget(parent) {
    setObjectName("connectome matrix");
    setAccessibleName("Connectome");
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setMinimumSize(200, 260);
}

void ConnectomeMatrix::present(const std::shared_ptr<const Connectome>& connectome, const std::vector<double>& chosen) {
    const bool isNew = std::exchange(connectome_, connectome) != connectome;
    if (isNew) {
        colourCells();
        pointed_ = pointed_ && cells_.valid(*pointed_) ? pointed_ : std::nullopt;
    }
    const auto numberOf = [&](double label) {
        return static_cast<int>(
            std::ranges::find(connectome_->regions, label,
                              [](const AtlasRegion& region) { return static_cast<double>(region.label); }) -
            connectome_->regions.begin());
    };
    const QPoint cell =
        connectome_ && chosen.size() == 2 ? QPoint(numberOf(chosen[1]), numberOf(chosen[0])) : QPoint(-1, -1);
    const auto marked = cells_.valid(cell) ? std::optional(cell) : std::nullopt;
    if (std::exchange(chosen_, marked) != marked || isNew) {
        update();
    }
}

void ConnectomeMatrix::colourCells() {
    const int side = connectome_ ? static_cast<int>(connectome_->regions.size()) : 0;
    cells_ = QImage(side, side, QImage::Format_ARGB32);
    lowest_ = 1e300;
    highest_ = -1e300;
    for (const auto& edge : connectome_ ? std::span(connectome_->edges) : std::span<const EdgeSums>()) {
        if (const double value = connectome_->valueOf(edge); edge.lines > 0 && (value > 0 || !isLogarithmic())) {
            lowest_ = std::min(lowest_, value);
            highest_ = std::max(highest_, value);
        }
    }
    const auto scaled = [&](double value) { return isLogarithmic() ? std::log(std::max(value, lowest_)) : value; };
    for (int row = 0; row < side; ++row) {
        for (int column = 0; column < side; ++column) {
            const EdgeSums& edge = connectome_->between(row, column);
            const double share = highest_ > lowest_ ? (scaled(connectome_->valueOf(edge)) - scaled(lowest_)) /
                                                          (scaled(highest_) - scaled(lowest_))
                                                    : 1;
            cells_.setPixel(column, row, edge.lines > 0 ? 0xFF000000U | viridisAt(share) : 0U);
        }
    }
}

QRectF ConnectomeMatrix::square() const {
    const double line = fontMetrics().height();
    const double side = std::max(std::min(width() - 2.0, height() - 6.5 * line), 1.0);
    return {(width() - side) / 2, 1, side, side};
}

QRectF ConnectomeMatrix::areaOf(QPoint cell) const {
    const double side = square().width() / cells_.width();
    return {square().topLeft() + QPointF(cell) * side, QSizeF(side, side)};
}

QPoint ConnectomeMatrix::placeOf(QPoint cell) const {
    return areaOf(cell).center().toPoint();
}

QStringList ConnectomeMatrix::wordsFor(QPoint cell) const {
    const EdgeSums& edge = connectome_->between(cell.x(), cell.y());
    const bool hasValue = edge.lines > 0 && connectome_->measure != EdgeMeasure::Count;
    return {qt(connectome_->regions[cell.y()].title()), qt("to " + connectome_->regions[cell.x()].title()),
            qt(countText(std::llround(edge.lines), "line") +
               (hasValue ? ";  " + connectome_->title + ": " + numberText(connectome_->valueOf(edge), 4) : ""))};
}

void ConnectomeMatrix::paintScale(QPainter& painter) const {
    const double line = fontMetrics().height();
    const QRectF bar(square().left(), square().bottom() + line / 2, square().width(), line / 2);
    QLinearGradient colours(bar.topLeft(), bar.topRight());
    for (std::size_t stop = 0; stop < viridis.size(); ++stop) {
        colours.setColorAt(static_cast<double>(stop) / (viridis.size() - 1), QColor(viridis.at(stop)));
    }
    painter.fillRect(bar, colours);
    const QRectF words(bar.bottomLeft(), QSizeF(bar.width(), 1.3 * line));
    painter.setPen(palette().placeholderText().color());
    painter.drawText(words, Qt::AlignCenter, qt(connectome_->title + (isLogarithmic() ? ", log scale" : "")));
    if (lowest_ <= highest_) {
        painter.drawText(words, Qt::AlignLeft | Qt::AlignVCenter, QString::number(lowest_, 'g', 3));
        painter.drawText(words, Qt::AlignRight | Qt::AlignVCenter,
                         highest_ < 1000 ? QString::number(highest_, 'g', 3) : qt(countText(std::llround(highest_))));
    }
}

void ConnectomeMatrix::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    if (!connectome_) {
        painter.setPen(palette().placeholderText().color());
        painter.drawText(square(), Qt::AlignCenter, "There is no connectome yet.");
        return;
    }
    painter.fillRect(square(), palette().base());
    painter.drawImage(square(), cells_);
    paintScale(painter);
    if (pointed_) {
        const QRectF cell = areaOf(*pointed_);
        painter.fillRect(QRectF(square().left(), cell.top(), square().width(), cell.height()),
                         QColor(255, 255, 255, 36));
        painter.fillRect(QRectF(cell.left(), square().top(), cell.width(), square().height()),
                         QColor(255, 255, 255, 36));
    }
    if (chosen_) {
        painter.setPen(QPen(QColor(255, 90, 60), 2));
        for (const QPoint cell : {*chosen_, chosen_->transposed()}) {
            painter.drawRect(areaOf(cell).adjusted(-1.5, -1.5, 1.5, 1.5));
        }
    }
    const auto described = pointed_ ? pointed_ : chosen_;
    const double line = fontMetrics().height();
    QRectF words(square().left(), square().bottom() + 2.6 * line, width() - square().left(), 1.2 * line);
    painter.setPen(described ? palette().text().color() : palette().placeholderText().color());
    for (const auto& text : described ? wordsFor(*described) : QStringList{"Click a cell to see its lines."}) {
        painter.drawText(words, Qt::AlignLeft | Qt::AlignVCenter,
                         fontMetrics().elidedText(text, Qt::ElideMiddle, static_cast<int>(words.width())));
        words.translate(0, words.height());
    }
}

void ConnectomeMatrix::pointAt(std::optional<QPoint> cell) {
    pointed_ = cell && cells_.valid(*cell) ? cell : std::nullopt;
    setAccessibleDescription(pointed_ ? wordsFor(*pointed_).join(' ') : "");
    update();
}

void ConnectomeMatrix::choosePointed() {
    if (pointed_) {
        const auto labelOf = [&](int region) { return static_cast<double>(connectome_->regions[region].label); };
        emit chosen(labelOf(std::min(pointed_->x(), pointed_->y())), labelOf(std::max(pointed_->x(), pointed_->y())));
    }
}

void ConnectomeMatrix::mouseMoveEvent(QMouseEvent* event) {
    const QPointF place = (event->position() - square().topLeft()) * cells_.width() / square().width();
    pointAt(QPoint(static_cast<int>(std::floor(place.x())), static_cast<int>(std::floor(place.y()))));
}

void ConnectomeMatrix::mousePressEvent(QMouseEvent* event) {
    mouseMoveEvent(event);
    choosePointed();
}

void ConnectomeMatrix::keyPressEvent(QKeyEvent* event) {
    const std::map<int, QPoint> steps{
        {Qt::Key_Left, {-1, 0}}, {Qt::Key_Right, {1, 0}}, {Qt::Key_Up, {0, -1}}, {Qt::Key_Down, {0, 1}}};
    if (steps.contains(event->key())) {
        const QPoint from = pointed_.value_or(chosen_.value_or(QPoint()));
        pointAt(cells_.valid(from + steps.at(event->key())) ? from + steps.at(event->key()) : from);
    } else if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) {
        choosePointed();
    } else {
        QWidget::keyPressEvent(event);
    }
}

void ConnectomeMatrix::leaveEvent(QEvent* /*event*/) {
    pointAt(std::nullopt);
}

} // namespace voxloom::ui
