#include "ui/tables/Statistics.h"

#include "core/base/Text.h"
#include "ui/Dialogs.h"
#include "ui/QtText.h"
#include "ui/Theme.h"

#include <QComboBox>
#include <QGridLayout>
#include <QGuiApplication>
#include <QHeaderView>
#include <QPushButton>
#include <QTableWidget>

namespace voxloom::ui {

Statistics::Statistics(Viewport& viewport, Exports& exports, QWidget* parent)
    : QWidget(parent), viewport_(&viewport), table_(new QTableWidget(this)), map_(new QComboBox(this)),
      plot_(new ProfilePlot(this)), background_(nullptr) {
    applyStyleSheet(*table_);
    table_->setEditTriggers(QAbstractItemView::NoEditTriggers);
    table_->setSelectionMode(QAbstractItemView::NoSelection);
    table_->verticalHeader()->hide();
    table_->verticalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
    table_->horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
    map_->setAccessibleName("Profile map");
    map_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    auto* layout = new QGridLayout(this);
    layout->setContentsMargins(6, 6, 6, 6);
    layout->addWidget(table_, 0, 0);
    layout->addWidget(plot_, 0, 1, 1, 2);
    layout->addWidget(map_, 1, 1, Qt::AlignLeft);
    layout->setColumnStretch(0, 3);
    layout->setColumnStretch(1, 2);
    const auto addSaving = [&](const QString& what, int column, auto csvOf) {
        auto* button = new QPushButton("Save " + what + "…", this);
        layout->addWidget(button, 1, column, Qt::AlignRight);
        connect(button, &QPushButton::clicked, this, [this, &exports, what, csvOf] {
            askWhereToSave(this, "Save " + what, what, "CSV (*.csv)",
                           [this, &exports, csvOf](const Path& file) { exports.saveText(file, csvOf(bundles_)); });
        });
    };
    addSaving("table", 0, statisticsCsv);
    addSaving("profiles", 2, profilesCsv);

    restTimer_.setSingleShot(true);
    restTimer_.setInterval(250);
    connect(&restTimer_, &QTimer::timeout, this, &Statistics::measureAtRest);
    connect(&viewport, &Viewport::changed, &restTimer_, qOverload<>(&QTimer::start));
    connect(map_, &QComboBox::activated, this, &Statistics::presentProfile);
    connect(&background_, &Background::failed, &exports, &Exports::warned);
}

void Statistics::showEvent(QShowEvent* /*event*/) {
    restTimer_.start();
}

void Statistics::measureAtRest() {
    if (!isVisible()) {
        return;
    }
    if (QGuiApplication::mouseButtons() != Qt::NoButton) {
        restTimer_.start();
        return;
    }
    auto layers = viewport_->viewer()->workspace().scene().layers;
    for (auto& layer : layers) {
        layer.appearance = {};
    }
    if (layers != measured_) {
        measured_ = std::move(layers);
        viewport_->whenSettled([this](render::Viewer& viewer) { measure(viewer.workspace()); });
    }
    presentProfile();
}

void Statistics::measure(Workspace& workspace) {
    auto named = std::make_shared<std::vector<std::pair<std::string, Streamlines>>>();
    for (const auto& layer : workspace.scene().layers) {
        if (layer.hasLines() && layer.visible) {
            named->emplace_back(layer.name, workspace.lines(layer.id));
        }
    }
    background_.run([this, named, grid = workspace.grid(), maps = workspace.maps()] {
        std::vector<BundleStatistics> results;
        for (const auto& [name, lines] : *named) {
            results.push_back(measureBundle(name, lines, grid ? *grid : lines.grid(), maps));
        }
        return [this, results] {
            bundles_ = results;
            present();
        };
    });
}

void Statistics::present() {
    const QString unit = qt(viewport_->viewer()->workspace().grid().value_or(Grid{}).unit);
    QStringList titles{"Bundle", "Lines", "Length, " + unit, "Volume, " + unit + "³"};
    const QString chosen = map_->currentText();
    map_->clear();
    for (const auto& profile : bundles_.empty() ? std::vector<Profile>{} : bundles_.front().profiles) {
        titles.append("Mean " + qt(profile.map));
        map_->addItem(qt(profile.map));
    }
    map_->setCurrentText(chosen);
    table_->setColumnCount(static_cast<int>(titles.size()));
    table_->setHorizontalHeaderLabels(titles);
    table_->setRowCount(static_cast<int>(bundles_.size()));
    const auto number = [](double value, int digits) { return std::isfinite(value) ? numberText(value, digits) : "–"; };
    for (int row = 0; row < table_->rowCount(); ++row) {
        const auto& bundle = bundles_[row];
        std::vector cells{bundle.name, countText(bundle.count),
                          number(bundle.length.mean, 4) + " ± " + number(bundle.length.deviation, 3),
                          bundle.volume < 1000 ? number(bundle.volume, 4) : countText(std::llround(bundle.volume))};
        for (const auto& profile : bundle.profiles) {
            cells.push_back(number(profile.mean, 3));
        }
        for (int column = 0; column < std::ssize(cells); ++column) {
            table_->setItem(row, column, new QTableWidgetItem(qt(cells[column])));
        }
    }
    presentProfile();
}

void Statistics::presentProfile() {
    const Layer* current = viewport_->viewer()->workspace().scene().currentLines();
    const auto bundle = std::ranges::find(bundles_, current != nullptr ? current->name : "", &BundleStatistics::name);
    if (bundle == bundles_.end() || map_->currentIndex() < 0) {
        plot_->plot({}, {});
    } else {
        plot_->plot(map_->currentText() + " along " + qt(bundle->name), bundle->profiles.at(map_->currentIndex()).along,
                    bundle->ends);
    }
}

} // namespace voxloom::ui
