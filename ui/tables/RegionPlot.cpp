#include "ui/tables/RegionPlot.h"

#include "core/base/Text.h"
#include "ui/QtText.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QMouseEvent>
#include <QPainter>
#include <QPushButton>

namespace voxloom::ui {

RegionPlot::RegionPlot(Viewport& viewport, QWidget* parent)
    : QWidget(parent), viewport_(&viewport), across_(new QComboBox(this)), up_(new QComboBox(this)),
      colouring_(new QPushButton("Colour", this)), clearing_(new QPushButton("Keep all", this)) {
    setObjectName("region plot");
    setAccessibleName("Plot of the regions");
    setToolTip("Click to select regions. Drag to keep only those within.");
    setMinimumWidth(22 * fontMetrics().height());
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(4, 2, 4, 0);
    for (const auto& [widget, name] : {std::pair<QWidget*, QString>{across_, "Column across"},
                                       {up_, "Column up"},
                                       {colouring_, "Colour the regions by the column across"},
                                       {clearing_, "Take the filter away"}}) {
        widget->setObjectName(name);
        widget->setAccessibleName(name);
        widget->setToolTip(name);
        layout->addWidget(widget, 0, Qt::AlignTop);
    }
    for (auto* menu : {across_, up_}) {
        menu->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        menu->setMinimumContentsLength(6);
        layout->setStretchFactor(menu, 1);
        connect(menu, &QComboBox::activated, this, &RegionPlot::choose);
    }
    colouring_->setCheckable(true);
    connect(colouring_, &QPushButton::clicked, this, [this](bool isOn) {
        edit([&](Layer& labels) {
            labels.appearance.set("colour-column", isOn ? across_->currentText().toStdString() : "");
        });
    });
    connect(clearing_, &QPushButton::clicked, this,
            [this] { edit([](Layer& labels) { labels.recipe.set("keep", {}); }); });
    connect(&viewport, &Viewport::changed, this, &RegionPlot::follow);
    hide();
}

const Layer* RegionPlot::layer() const {
    const Layer* found = viewport_->viewer()->workspace().scene().find(layer_);
    return found != nullptr && found->recipe.has("keep") ? found : nullptr;
}

void RegionPlot::edit(const std::function<void(Layer&)>& change) {
    if (layer() != nullptr) {
        viewport_->viewer()->workspace().edit([&](Scene& scene) { change(scene.at(layer_)); });
    }
}

void RegionPlot::assign(LayerId layer, const LabelTable& table) {
    layer_ = layer;
    setVisible(!table.measureNames.empty());
    table_ = table.measureNames.empty() ? LabelTable() : table;
    std::ranges::move(std::exchange(table_.filteredOut, {}), std::back_inserter(table_.rows));
    QStringList columns;
    std::ranges::transform(table_.columns(), std::back_inserter(columns),
                           [](const std::string& name) { return qt(name); });
    for (auto* menu : {across_, up_}) {
        const QString chosen = menu->count() > 0 ? menu->currentText() : (menu == up_ ? "count" : "volume");
        menu->clear();
        menu->addItems(menu == up_ ? QStringList("count") + columns : columns);
        menu->setCurrentText(chosen);
    }
    choose();
}

bool RegionPlot::isHistogram() const {
    return up_->currentIndex() <= 0;
}

int RegionPlot::binOf(double value) const {
    return static_cast<int>(std::clamp((value - low_.x) / (high_.x - low_.x) * bins_, 0.0, bins_ - 1.0));
}

void RegionPlot::choose() {
    points_.clear();
    low_ = high_ = glm::dvec2(std::numeric_limits<double>::quiet_NaN());
    for (const auto& row : table_.rows) {
        const auto point = points_.emplace_back(table_.valueOf(row, across_->currentIndex()),
                                                isHistogram() ? 0 : table_.valueOf(row, up_->currentIndex() - 1));
        low_ = {std::fmin(low_.x, point.x), std::fmin(low_.y, point.y)};
        high_ = {std::fmax(high_.x, point.x), std::fmax(high_.y, point.y)};
    }
    for (int axis = 0; axis < 2; ++axis) {
        low_[axis] = std::isnan(low_[axis]) ? 0 : low_[axis];
        high_[axis] = high_[axis] > low_[axis] ? high_[axis] : low_[axis] + std::max(std::abs(low_[axis]), 1.0);
    }
    bins_ = std::clamp(static_cast<int>(2 * std::sqrt(points_.size())), 8, 64);
    if (isHistogram()) {
        std::vector<double> counts(bins_);
        for (const auto point : points_) {
            high_.y = std::isnan(point.x) ? high_.y : std::max(high_.y, ++counts[binOf(point.x)]);
        }
    }
    follow();
}

void RegionPlot::follow() {
    if (const Layer* labels = layer()) {
        colouring_->setChecked(qt(labels->appearance.text("colour-column")) == across_->currentText());
        clearing_->setEnabled(labels->recipe.isSet("keep"));
        update();
    }
}

QRectF RegionPlot::area() const {
    const double line = fontMetrics().height();
    return QRectF(rect()).adjusted(3.5 * line, across_->geometry().bottom() + line / 2, -line, -1.5 * line);
}

QPointF RegionPlot::pixelOf(glm::dvec2 values) const {
    const glm::dvec2 share = (values - low_) / (high_ - low_);
    return area().bottomLeft() + QPointF(share.x * area().width(), -share.y * area().height());
}

glm::dvec2 RegionPlot::valuesAt(QPointF pixel) const {
    const QPointF offset = pixel - area().bottomLeft();
    return low_ + (high_ - low_) * glm::dvec2(offset.x() / area().width(), -offset.y() / area().height());
}

std::vector<bool> RegionPlot::keptRows() const try {
    return rowsWithin(table_, limitsIn(layer() != nullptr ? layer()->recipe.text("keep") : ""));
} catch (const InputError&) {
    // The layer says what is wrong with it.
    return std::vector<bool>(table_.rows.size());
}

void RegionPlot::paintAxes(QPainter& painter) const {
    const QRectF box = area();
    const double line = fontMetrics().height();
    painter.setPen(palette().color(QPalette::PlaceholderText));
    painter.drawPolyline(QPolygonF({box.topLeft(), box.bottomLeft(), box.bottomRight()}));
    const QRectF below(box.left(), box.bottom() + 3, box.width(), line);
    const QRectF beside(0, box.top(), box.left() - 5, box.height());
    painter.drawText(below, Qt::AlignLeft, qt(numberText(low_.x, 4)));
    painter.drawText(below, Qt::AlignRight, qt(numberText(high_.x, 4)));
    painter.drawText(beside, Qt::AlignRight | Qt::AlignBottom, qt(numberText(low_.y, 4)));
    painter.drawText(beside, Qt::AlignRight | Qt::AlignTop, qt(numberText(high_.y, 4)));
}

void RegionPlot::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    paintAxes(painter);
    painter.setPen(Qt::NoPen);
    // All regions, those that are kept, and those that are selected, each over the one before.
    const std::array colours{palette().color(QPalette::Mid), palette().color(QPalette::Highlight),
                             palette().color(QPalette::Text)};
    const auto kept = keptRows();
    std::vector<std::size_t> ranks(kept.begin(), kept.end());
    if (const auto& outcome = viewport_->viewer()->workspace().status(layer_).segments) {
        for (const std::size_t region : outcome->selected) {
            if (region <= ranks.size()) {
                ranks[region - 1] *= 2;
            }
        }
    }
    for (std::size_t rank = 0; rank < colours.size(); ++rank) {
        painter.setBrush(colours.at(rank));
        std::vector<double> counts(bins_);
        for (std::size_t row = 0; row < points_.size(); ++row) {
            if (ranks[row] < rank || std::isnan(points_[row].x + points_[row].y)) {
                continue;
            }
            ++counts[binOf(points_[row].x)];
            if (!isHistogram() && ranks[row] == rank) {
                painter.fillRect(QRectF(pixelOf(points_[row]) - QPointF(2, 2), QSizeF(4, 4)), colours.at(rank));
            }
        }
        for (int bin = 0; bin < bins_ && isHistogram(); ++bin) {
            const auto edge = [&](int number) { return std::lerp(low_.x, high_.x, 1.0 * number / bins_); };
            painter.drawRect(QRectF(pixelOf({edge(bin), counts[bin]}) + QPointF(1, 0), pixelOf({edge(bin + 1), 0})));
        }
    }
    if (dragged_) {
        const QRectF band = QRectF(pressed_, *dragged_).normalized();
        QColor veil = palette().text().color();
        veil.setAlpha(36);
        painter.fillRect(isHistogram() ? QRectF(band.left(), area().top(), band.width(), area().height()) : band, veil);
    }
}

void RegionPlot::mousePressEvent(QMouseEvent* event) {
    pressed_ = event->position();
}

void RegionPlot::mouseMoveEvent(QMouseEvent* event) {
    if (!dragged_ && (event->position() - pressed_).manhattanLength() < 5) {
        return;
    }
    dragged_ = event->position();
    const glm::dvec2 from = glm::min(valuesAt(pressed_), valuesAt(*dragged_));
    const glm::dvec2 to = glm::max(valuesAt(pressed_), valuesAt(*dragged_));
    edit([&](Layer& labels) {
        std::vector<std::string> conditions = split(labels.recipe.text("keep"), ";");
        for (int axis = 0; axis < (isHistogram() ? 1 : 2); ++axis) {
            const auto column = (axis == 0 ? across_ : up_)->currentText().toStdString();
            std::erase_if(conditions, [&](const std::string& any) {
                return trimmed(std::string_view(any).substr(0, any.find_first_of("<>="))) == column;
            });
            // An end that is dragged past the plot is open.
            for (const auto& [isLimit, relation, value] :
                 {std::tuple{from[axis] > low_[axis], ">=", from[axis]}, {to[axis] < high_[axis], "<=", to[axis]}}) {
                if (isLimit) {
                    conditions.push_back(column + relation + numberText(value, 4));
                }
            }
        }
        labels.recipe.set("keep", join(conditions, "; "));
    });
    update();
}

void RegionPlot::mouseReleaseEvent(QMouseEvent* event) {
    update();
    if (std::exchange(dragged_, std::nullopt)) {
        return;
    }
    std::vector<glm::dvec3> anchors;
    double nearest = 8;
    for (std::size_t row = 0; row < points_.size(); ++row) {
        const double distance = QLineF(pixelOf(points_[row]), event->position()).length();
        if (isHistogram() && !std::isnan(points_[row].x) && area().contains(event->position()) &&
            binOf(points_[row].x) == binOf(valuesAt(event->position()).x)) {
            anchors.push_back(table_.rows[row].anchor);
        } else if (!isHistogram() && distance < nearest) {
            nearest = distance;
            anchors = {table_.rows[row].anchor};
        }
    }
    if (layer() != nullptr) {
        viewport_->viewer()->workspace().edit([&](Scene& scene) {
            scene.at(layer_).appearance.set("selected", numbersOfPoints(anchors));
            scene.cursor = anchors.empty() ? scene.cursor : anchors.front();
        });
    }
}

} // namespace voxloom::ui
