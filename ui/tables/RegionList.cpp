#include "ui/tables/RegionList.h"

#include "core/base/Text.h"
#include "ui/QtText.h"
#include "ui/Theme.h"
#include "ui/tables/RegionPlot.h"
#include "ui/tools/segment/RegionEdits.h"

#include <QGuiApplication>
#include <QHeaderView>
#include <QPointer>

#include <numeric>

namespace voxloom::ui {

class RegionModel : public QAbstractTableModel {
public:
    enum Column : std::uint8_t { Label, Name, Voxels, Size, Centroid, Bounds, Mean, Min, Max, Columns };

    using QAbstractTableModel::QAbstractTableModel;

    std::function<void(glm::dvec3 anchor, const std::string& name)> rename;

    void assign(LabelTable table) {
        table_ = std::move(table);
        sort(sortColumn_, sortOrder_);
    }
    [[nodiscard]] const LabelRow& regionIn(int row) const { return table_.rows.at(order_.at(row)); }
    /// Nothing for a region that it does not have.
    [[nodiscard]] QModelIndex rowOf(std::uint32_t region) const {
        return region <= rows_.size() ? index(rows_[region - 1], 0) : QModelIndex();
    }

    [[nodiscard]] int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(order_.size());
    }
    [[nodiscard]] int columnCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : Columns + static_cast<int>(table_.measureNames.size());
    }
    [[nodiscard]] Qt::ItemFlags flags(const QModelIndex& cell) const override {
        return QAbstractTableModel::flags(cell).setFlag(Qt::ItemIsEditable, cell.column() == Name);
    }

    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        const QString unit = qt(table_.grid.unit);
        QStringList titles{
            "Label", "Name", "Voxels", "Volume, " + unit + "³", "Centroid, " + unit, "Bounding box, voxels",
            "Mean",  "Min",  "Max"};
        std::ranges::transform(table_.measureNames, std::back_inserter(titles),
                               [](const std::string& name) { return qt(name); });
        return role == Qt::DisplayRole && orientation == Qt::Horizontal ? QVariant(titles.value(section)) : QVariant();
    }

    [[nodiscard]] QVariant data(const QModelIndex& cell, int role) const override {
        const LabelRow& region = regionIn(cell.row());
        if (role == Qt::DisplayRole || role == Qt::EditRole) {
            return qt(textOf(region, cell.column()));
        }
        if (role == Qt::DecorationRole && cell.column() == Label) {
            return QColor(region.colour);
        }
        if (role == Qt::TextAlignmentRole && cell.column() > Name) {
            return QVariant::fromValue(Qt::AlignRight | Qt::AlignVCenter);
        }

        return role == Qt::ForegroundRole && region.isHidden
                   ? QVariant(QGuiApplication::palette().color(QPalette::Disabled, QPalette::Text))
                   : QVariant();
    }

    bool setData(const QModelIndex& cell, const QVariant& value, int /*role*/) override {
        LabelRow& region = table_.rows.at(order_.at(cell.row()));
        region.name = value.toString().trimmed().toStdString();
        rename(region.anchor, region.name);
        return true;
    }

    void sort(int column, Qt::SortOrder order) override {
        beginResetModel();
        sortColumn_ = column;
        sortOrder_ = order;
        order_.resize(table_.rows.size());
        std::iota(order_.begin(), order_.end(), 0);
        if (column > Label && column < columnCount({})) {
            std::ranges::stable_sort(order_, {}, [&](int region) { return sortKeyOf(table_.rows[region], column); });
        }
        if (order == Qt::DescendingOrder) {
            std::ranges::reverse(order_);
        }
        rows_.resize(order_.size());
        for (int row = 0; row < std::ssize(order_); ++row) {
            rows_[order_[row]] = row;
        }
        endResetModel();
    }

private:
    static std::pair<double, std::string_view> sortKeyOf(const LabelRow& region, int column) {
        const std::array<double, Columns> keys{0,
                                               region.name.empty() ? 1.0 : 0.0,
                                               region.volume,
                                               region.volume,
                                               region.centroid.x,
                                               static_cast<double>(region.low.x),
                                               region.mean,
                                               region.min,
                                               region.max};
        const double key = column < Columns ? keys.at(column) : region.measures.at(column - Columns);
        return {std::isnan(key) ? std::numeric_limits<double>::infinity() : key, region.name};
    }

    [[nodiscard]] std::string textOf(const LabelRow& region, int column) const {
        const auto measureText = [](double value) {
            return std::isnan(value)
                       ? ""
                       : (std::abs(value) >= 1e5 && std::abs(value) < 1e15 ? std::to_string(std::llround(value))
                                                                           : numberText(value, 5));
        };
        if (column >= Columns) {
            return measureText(region.measures.at(column - Columns));
        }
        std::vector<std::string> axes(3);
        for (int axis = 0; axis < 3; ++axis) {
            axes[axis] = column == Centroid
                             ? numberText(region.centroid[axis], 4)
                             : std::to_string(region.low[axis]) + "–" + std::to_string(region.high[axis]);
        }
        switch (column) {
        case Label: return table_.labelText(region);
        case Name: return region.name;
        case Voxels: return countText(region.voxels);
        case Size:
            return region.volume < 1000 || region.volume > 1e15 ? numberText(region.volume, 4)
                                                                : countText(std::llround(region.volume));
        case Mean: return measureText(region.mean);
        case Min: return measureText(region.min);
        case Max: return measureText(region.max);
        default: return join(axes, ", ");
        }
    }

    LabelTable table_;
    /// The place in the table of each row's region, and the reverse.
    std::vector<int> order_;
    std::vector<int> rows_;
    int sortColumn_ = Label;
    Qt::SortOrder sortOrder_ = Qt::AscendingOrder;
};

RegionList::RegionList(Viewport& viewport, QWidget* parent)
    : QTableView(parent), viewport_(&viewport), model_(new RegionModel(this)), plot_(new RegionPlot(viewport, parent)) {
    setObjectName("region list");
    setAccessibleName("Regions");
    setToolTip("Double-click in the Name column to name a region.");
    setModel(model_);
    styleTable(*this);
    const std::array widths{4.5, 8.0, 5.0, 7.0, 11.0, 13.0, 5.0, 5.0, 5.0};
    for (int column = 0; column < RegionModel::Columns; ++column) {
        setColumnWidth(column, static_cast<int>(widths.at(column) * fontMetrics().height()));
    }
    horizontalHeader()->setResizeContentsPrecision(200);

    model_->rename = [this](glm::dvec3 anchor, const std::string& name) {
        viewport_->whenSettled([layer = measured_.layer, anchor, name](render::Viewer& viewer) {
            RegionEdits(viewer.workspace(), layer).rename(anchor, name);
        });
    };
    restTimer_.setSingleShot(true);
    restTimer_.setInterval(250);
    connect(&restTimer_, &QTimer::timeout, this, &RegionList::measureAtRest);
    connect(&viewport, &Viewport::changed, this, &RegionList::follow);
    connect(model_, &QAbstractItemModel::modelReset, this, [this] {
        shown_.reset();
        showSelection();
    });
    connect(model_, &QAbstractItemModel::modelReset, this, &RegionList::widenForNumbers);
}

void RegionList::widenForNumbers() {
    for (int column = RegionModel::Voxels; column < model_->columnCount({}); ++column) {
        setColumnWidth(column,
                       std::max({columnWidth(column), sizeHintForColumn(column),
                                 column < RegionModel::Columns ? 0 : horizontalHeader()->sectionSizeHint(column)}));
    }
}

void RegionList::setWanted(bool wanted) {
    wanted_ = wanted;
    follow();
}

RegionList::Subject RegionList::subject() const {
    const Workspace& workspace = viewport_->viewer()->workspace();
    const Layer* layer = workspace.scene().currentSegments();
    const LayerStatus& status = workspace.status(layer != nullptr ? layer->id : 0);
    return layer == nullptr
               ? Subject{}
               : Subject{layer->id, status.failure ? "" : status.key, layer->appearance.get("hidden"),
                         layer->appearance.get("isolated"),
                         layer->appearance.has("colour-column") ? layer->appearance.get("colour-column") : Value()};
}

void RegionList::follow() {
    const Scene& scene = viewport_->viewer()->workspace().scene();
    const bool anySegments = std::ranges::any_of(scene.layers, &Layer::hasLabels);
    setVisible(wanted_ && anySegments);
    parentWidget()->setVisible(wanted_ && anySegments);
    current_ = subject() == measured_;
    if (current_) {
        showSelection();
    } else if (isVisible()) {
        restTimer_.start();
    }
}

void RegionList::measureAtRest() {
    Workspace& workspace = viewport_->viewer()->workspace();
    if (QGuiApplication::mouseButtons() != Qt::NoButton || !workspace.isSettled() || state() == EditingState) {
        restTimer_.start();
        return;
    }
    workspace.fetch(
        subject().layer, Fetch::Table,
        [self = QPointer(this), asked = subject()](const HostData& copied, const std::exception_ptr& /*failure*/) {
            if (self) {
                self->measured_ = asked;
                self->current_ = asked == self->subject();
                LabelTable table = copied.labels ? copied.labels->table : LabelTable{};
                self->plot_->assign(asked.layer, table);
                self->model_->assign(std::move(table));
            }
        });
}

void RegionList::showSelection() {
    const Workspace& workspace = viewport_->viewer()->workspace();
    const LayerStatus& status = workspace.status(measured_.layer);
    if (!current_ || !status.segments || status.working || state() == DragSelectingState ||
        shown_ == status.segments->selected) {
        return;
    }
    std::vector<int> numbers;
    for (const auto region : shown_.emplace(status.segments->selected)) {
        numbers.push_back(model_->rowOf(region).row());
    }
    std::ranges::sort(numbers);
    if (numbers == selectedRows()) {
        return;
    }
    // Qt compares each range of a selection with each other, so rows go in runs, and into an empty one.
    QItemSelection rows;
    for (auto first = numbers.begin(); first != numbers.end();) {
        const auto last =
            std::min(std::adjacent_find(first, numbers.end(), [](int row, int next) { return next != row + 1; }),
                     numbers.end() - 1);
        rows.append({model_->index(*first, 0), model_->index(*last, model_->columnCount({}) - 1)});
        first = last + 1;
    }
    const QSignalBlocker blocker(selectionModel());
    selectionModel()->reset();
    selectionModel()->select(rows, QItemSelectionModel::Select);
    viewport()->update();
    if (!rows.isEmpty()) {
        scrollTo(rows.back().topLeft());
    }
}

std::vector<int> RegionList::selectedRows() const {
    std::vector<int> rows;
    for (const auto& range : selectionModel()->selection()) {
        for (int row = range.top(); row <= range.bottom(); ++row) {
            rows.push_back(row);
        }
    }
    std::ranges::sort(rows);
    return rows;
}

void RegionList::selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) {
    QTableView::selectionChanged(selected, deselected);
    Workspace& workspace = viewport_->viewer()->workspace();
    if (!current_ || workspace.scene().find(measured_.layer) == nullptr) {
        return;
    }
    Numbers anchors;
    for (const int row : selectedRows()) {
        const glm::dvec3 anchor = model_->regionIn(row).anchor;
        anchors.insert(anchors.end(), {anchor.x, anchor.y, anchor.z});
    }
    shown_.reset();
    workspace.edit([&](Scene& scene) {
        scene.at(measured_.layer).appearance.set("selected", anchors);
        scene.cursor = selected.isEmpty() ? scene.cursor : model_->regionIn(selected.back().top()).anchor;
    });
}

} // namespace voxloom::ui
