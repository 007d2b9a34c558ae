#include "ui/tables/BranchList.h"

#include "core/base/Text.h"
#include "ui/QtText.h"
#include "ui/Theme.h"

#include <QHeaderView>
#include <QScopedValueRollback>

#include <numeric>

namespace voxloom::ui {

class BranchModel : public QAbstractTableModel {
public:
    enum Column : std::uint8_t {
        Number,
        Piece,
        Order,
        Length,
        Radius,
        Tortuosity,
        Strahler,
        PathDistance,
        Angle,
        Columns
    };

    using QAbstractTableModel::QAbstractTableModel;

    std::shared_ptr<const Proofread> whole;
    std::string unit;

    /// The row of totals has no branch.
    [[nodiscard]] std::size_t branchIn(int row) const { return order_.at(row - 1); }
    [[nodiscard]] int rowOf(std::size_t branch) const {
        return static_cast<int>(std::ranges::find(order_, branch) - order_.begin()) + 1;
    }

    [[nodiscard]] int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() || order_.empty() ? 0 : static_cast<int>(order_.size()) + 1;
    }
    [[nodiscard]] int columnCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : Columns; }

    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        const QStringList titles{"Branch",
                                 "Piece",
                                 "Order",
                                 qt("Length, " + unit),
                                 qt("Mean radius, " + unit),
                                 "Tortuosity",
                                 "Strahler",
                                 qt("From root, " + unit),
                                 "Fork angle"};
        return role == Qt::DisplayRole && orientation == Qt::Horizontal ? QVariant(titles.value(section)) : QVariant();
    }

    [[nodiscard]] QVariant data(const QModelIndex& cell, int role) const override {
        if (role != Qt::DisplayRole) {
            return role == Qt::TextAlignmentRole ? QVariant::fromValue(Qt::AlignRight | Qt::AlignVCenter) : QVariant();
        }
        if (cell.row() == 0) {
            return QStringList{qt("All " + countText(order_.size())), "", "", qt(numberText(total_.length, 6)),
                               qt(numberText(total_.meanRadius, 3))}
                .value(cell.column());
        }
        const double value = valueOf(branchIn(cell.row()), cell.column());
        if (!std::isfinite(value)) {
            return cell.column() == Tortuosity && whole->branches.at(branchIn(cell.row())).length > 0 ? "ring" : "";
        }
        const bool isLength = cell.column() == Length || cell.column() == PathDistance;
        return qt(numberText(value, cell.column() <= Order ? 9 : (isLength ? 4 : 3)));
    }

    void sort(int column, Qt::SortOrder order) override {
        beginResetModel();
        total_ = whole ? totalOf(whole->branches) : Branch{};
        order_.resize(whole ? whole->branches.size() : 0);
        std::iota(order_.begin(), order_.end(), 0);
        if (column > Number) {
            std::vector<double> keys(order_.size());
            std::ranges::transform(order_, keys.begin(), [&](std::size_t branch) {
                return (order == Qt::AscendingOrder ? 1 : -1) * valueOf(branch, column);
            });
            std::ranges::stable_sort(order_, {}, [&](std::size_t branch) { return keys[branch]; });
        } else if (order == Qt::DescendingOrder) {
            std::ranges::reverse(order_);
        }
        endResetModel();
    }

private:
    [[nodiscard]] double valueOf(std::size_t number, int column) const {
        constexpr double none = std::numeric_limits<double>::infinity();
        const Branch& branch = whole->branches.at(number);
        return std::array<double, Columns>{static_cast<double>(number + 1),
                                           static_cast<double>(branch.piece),
                                           static_cast<double>(branch.order),
                                           branch.length,
                                           branch.meanRadius,
                                           branch.tortuosity.value_or(none),
                                           static_cast<double>(branch.strahler),
                                           branch.pathDistance,
                                           branch.remoteAngle.value_or(none)}
            .at(std::max(column, 0));
    }

    Branch total_;
    std::vector<std::size_t> order_;
};

BranchList::BranchList(Viewport& viewport, QWidget* parent)
    : QTableView(parent), workspace_(&viewport.viewer()->workspace()), model_(new BranchModel(this)) {
    setObjectName("branch list");
    setAccessibleName("Branches");
    setModel(model_);
    styleTable(*this);
    show();
    setSelectionMode(SingleSelection);
    horizontalHeader()->setResizeContentsPrecision(0);
    horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
    connect(&viewport, &Viewport::changed, this, &BranchList::follow);
}

void BranchList::follow() {
    const Scene& scene = workspace_->scene();
    parentWidget()->setVisible(std::ranges::any_of(scene.layers, &Layer::hasNetwork));
    const Layer* layer = scene.currentNetwork();
    const LayerStatus& status = workspace_->status(layer != nullptr ? layer->id : 0);
    const QScopedValueRollback guard(following_, true);
    if (const auto whole = status.network ? status.network->whole : nullptr; whole != model_->whole) {
        model_->whole = whole;
        model_->unit = status.grid ? status.grid->unit : "";
        model_->sort(horizontalHeader()->sortIndicatorSection(), horizontalHeader()->sortIndicatorOrder());
    }
    if (!status.network || !status.network->selectedBranch) {
        clearSelection();
    } else if (const int row = model_->rowOf(*status.network->selectedBranch); !selectionModel()->isRowSelected(row)) {
        selectRow(row);
    }
}

void BranchList::selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) {
    QTableView::selectionChanged(selected, deselected);
    const Layer* layer = workspace_->scene().currentNetwork();
    if (following_ || layer == nullptr || selected.isEmpty()) {
        return;
    }
    const int row = selected.front().top();
    workspace_->edit([&, id = layer->id](Scene& scene) {
        if (row > 0) {
            const auto& nodes = model_->whole->network.nodes;
            const auto& path = model_->whole->branches.at(model_->branchIn(row)).nodes;
            scene.cursor = (nodes[path[path.size() / 2 - 1]].position + nodes[path[path.size() / 2]].position) / 2.0;
        }
        scene.at(id).appearance.set("selected", row > 0 ? Value(numbersOf(scene.cursor)) : Value());
    });
}

} // namespace voxloom::ui
