#include "ui/tables/MeasurementPane.h"

#include "core/base/Text.h"
#include "ui/Dialogs.h"
#include "ui/QtText.h"
#include "ui/Theme.h"
#include "ui/tables/ProfilePlot.h"

#include <QGridLayout>
#include <QHeaderView>
#include <QPushButton>
#include <QTableWidget>

namespace voxloom::ui {

MeasurementPane::MeasurementPane(Viewport& viewport, Exports& exports, QWidget* parent)
    : QWidget(parent), viewport_(&viewport), table_(new QTableWidget(0, 4, this)),
      plot_(new ProfilePlot(this, "Drag the ruler over an image for its values.")) {
    setObjectName("measurements");
    applyStyleSheet(*table_);
    table_->setObjectName("named points");
    table_->setAccessibleName("Named points");
    table_->setHorizontalHeaderLabels({"Point", "x", "y", "z"});
    table_->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    table_->verticalHeader()->hide();
    table_->setTabKeyNavigation(false);
    auto* layout = new QGridLayout(this);
    layout->addWidget(table_, 0, 0, 1, 2);
    layout->addWidget(plot_, 0, 2, 1, 2);
    layout->setColumnStretch(2, 1);
    const auto addButton = [&](const QString& text, int column, const std::function<void()>& act) {
        auto* button = new QPushButton(text, this);
        connect(button, &QPushButton::clicked, this, act);
        layout->addWidget(button, 1, column, Qt::AlignRight);
    };
    const auto save = [this, &exports](const QString& what, const std::string& text) {
        askWhereToSave(this, "Save the " + what, what, "CSV (*.csv)",
                       [&exports, text](const Path& file) { exports.saveText(file, text); });
    };
    addButton("Remove the point", 0, [this] {
        editPoints([row = table_->currentRow()](auto& points) {
            if (row >= 0 && row < std::ssize(points)) {
                points.erase(points.begin() + row);
            }
        });
    });
    addButton("Save points, length and angle…", 1, [=, this] {
        save("measurements", measurementsCsv(workspace().scene().view, workspace().grid().value_or(Grid{}).unit));
    });
    addButton("Save the line profile…", 2, [=, this] { save("line profile", profile_.csv()); });
    addButton("Close", 3, [this] { hide(); });
    connect(table_, &QTableWidget::currentCellChanged, this, [this](int row) {
        if (const auto points = namedPointsOf(workspace().scene().view); row >= 0 && row < std::ssize(points)) {
            workspace().edit([&](Scene& scene) { scene.cursor = points[row].position; });
        }
    });
    connect(table_, &QTableWidget::itemChanged, this, [this](const QTableWidgetItem* item) {
        editPoints([&](auto& points) {
            if (item->row() < std::ssize(points)) {
                points[item->row()].name = item->text().toStdString();
            }
        });
    });
    connect(&viewport, &Viewport::changed, this, &MeasurementPane::refresh);
}

void MeasurementPane::editPoints(const std::function<void(std::vector<NamedPoint>&)>& change) {
    workspace().edit([&](Scene& scene) {
        auto points = namedPointsOf(scene.view);
        change(points);
        setNamedPoints(scene.view, points);
    });
}

void MeasurementPane::refresh() {
    if (!isVisible() || std::exchange(revision_, workspace().revision()) == workspace().revision()) {
        return;
    }
    const auto points = namedPointsOf(workspace().scene().view);
    const QSignalBlocker blocker(table_);
    table_->setRowCount(static_cast<int>(points.size()));
    for (int cell = 0; cell < 4 * table_->rowCount(); ++cell) {
        const auto [row, column] = std::div(cell, 4);
        if (table_->item(row, column) == nullptr) {
            auto* item = new QTableWidgetItem();
            item->setFlags(item->flags().setFlag(Qt::ItemIsEditable, column == 0));
            table_->setItem(row, column, item);
        }
        table_->item(row, column)
            ->setText(qt(column == 0 ? points[row].name : numberText(points[row].position[column - 1], 5)));
    }
    plotProfile();
}

void MeasurementPane::plotProfile() {
    const DrawList drawList = workspace().drawList();
    const ImageDrawing* image = drawList.currentImage(workspace().scene().selected, false);
    profile_ = {};
    if (image == nullptr || drawList.ruler.empty()) {
        plot_->plot("", {});
        return;
    }
    viewport_->makeCurrent();
    profile_ = lineProfileOf(image->volume->grid, drawList.ruler[0], drawList.ruler[1],
                             [&](glm::ivec3 voxel) { return viewport_->viewer()->valueAt(*image->volume, voxel); });
    std::vector<Spread> values;
    std::ranges::transform(profile_.values, std::back_inserter(values), [](double value) { return Spread{value, 0}; });
    const double length = glm::distance(drawList.ruler[0], drawList.ruler[1]);
    const std::string& unit = image->volume->grid.unit;
    plot_->plot(qt(workspace().scene().at(image->layer).name), values, {"0", lengthWithUnit(length, unit, 4)},
                lengthWithUnit(length / 2, unit, 4));
}

} // namespace voxloom::ui
