#include "ui/window/MainWindow.h"

#include "ui/QtText.h"
#include "ui/Theme.h"
#include "ui/movie/TimeBar.h"
#include "ui/movie/TimelineBar.h"
#include "ui/panel/Panel.h"
#include "ui/tables/BranchList.h"
#include "ui/tables/ConnectomePane.h"
#include "ui/tables/MeasurementPane.h"
#include "ui/tables/NetworkPlot.h"
#include "ui/tables/RegionList.h"
#include "ui/tables/Statistics.h"
#include "ui/window/Banner.h"
#include "ui/window/Document.h"
#include "ui/window/LayerList.h"
#include "ui/window/Messages.h"
#include "ui/window/StatusBar.h"
#include "ui/window/Welcome.h"
#include "ui/window/actions/Actions.h"

#include <QApplication>
#include <QDragEnterEvent>
#include <QMimeData>
#include <QScreen>
#include <QSplitter>
#include <QVBoxLayout>

namespace voxloom::ui {

MainWindow::MainWindow(render::ComputePath best, std::vector<Path> files)
    : columns_(new QSplitter(this)), rows_(new QSplitter(Qt::Vertical, columns_)), banner_(new Banner(this)),
      viewport_(new Viewport(best, this)), exports_(new Exports(*viewport_, this)) {
    auto* middle = new QWidget(rows_);
    auto* layout = new QVBoxLayout(middle);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addWidget(banner_);
    layout->addWidget(viewport_, 1);
    setCentralWidget(columns_);
    setAcceptDrops(true);
    resize(QSize(1600, 1000).boundedTo(screen()->availableSize()));

    const auto warn = [this](const QString& message) { banner_->post(message); };
    connect(viewport_, &Viewport::failed, this, warn, Qt::QueuedConnection);
    connect(exports_, &Exports::warned, this, warn);
    connect(exports_, &Exports::failed, this, warn);
    connect(viewport_, &Viewport::started, this, [this, files = std::move(files)] {
        createPanels();
        document_->open(files);
    });
}

MainWindow::~MainWindow() {
    // These point into the workspace, and an editor that loses the focus would still send to it.
    qApp->removeEventFilter(this);
    delete player_;
    delete document_;
    delete connectome_;
    delete findChild<QWidget*>("measurements");
    delete panel_;
    delete layers_;
    delete (regions_ != nullptr ? regions_->parentWidget() : nullptr);
    delete (branches_ != nullptr ? branches_->parentWidget() : nullptr);
}

void MainWindow::createPanels() {
    render::Viewer& viewer = *viewport_->viewer();
    layers_ = new LayerList(viewer.workspace(), columns_);
    connectome_ = new ConnectomePane(*viewport_, columns_);
    panel_ = new Panel(viewer.workspace(), columns_);
    columns_->insertWidget(0, layers_);
    columns_->setStretchFactor(1, 1);
    const int side = 15 * fontMetrics().height();
    columns_->setSizes({side, width() - side - panel_->minimumWidth(), panel_->minimumWidth(), panel_->minimumWidth()});
    auto* statistics = new Statistics(*viewport_, *exports_, rows_);
    statistics->hide();
    auto* regionPane = new QSplitter(rows_);
    regions_ = new RegionList(*viewport_, regionPane);
    regionPane->setStretchFactor(0, 1);
    regionPane->hide();
    auto* branchPane = new QSplitter(rows_);
    branches_ = new BranchList(*viewport_, branchPane);
    branchPane->addWidget(new NetworkPlot(*viewport_, branchPane));
    branchPane->setSizes({2 * width(), width()});
    branchPane->hide();
    auto* measurements = new MeasurementPane(*viewport_, *exports_, rows_);
    measurements->hide();
    rows_->setStretchFactor(0, 1);
    const int line = fontMetrics().height();
    rows_->setSizes({height(), 15 * line, 12 * line, 11 * line, 12 * line});
    status_ = new StatusBar(viewer, *exports_, this);
    applyStyleSheet(*status_);
    setStatusBar(status_);
    document_ = new Document(*this, *viewport_, *banner_);
    player_ = new MoviePlayer(*this, *viewport_);
    document_->isExporting = [this] { return exports_->isBusy() || player_->isWriting(); };
    exports_->projectFile = [this] { return document_->file(); };
    connect(exports_, &Exports::failed, document_, &Document::stopWaiting);
    connect(player_, &MoviePlayer::failed, document_, &Document::stopWaiting);
    auto* timeline = new TimelineBar(*viewport_, *player_, viewport_->parentWidget());
    viewport_->parentWidget()->layout()->addWidget(new TimeBar(*viewport_, viewport_->parentWidget()));
    viewport_->parentWidget()->layout()->addWidget(timeline);
    ui::addActions(*this, *viewport_,
                   {*exports_, *document_, *player_, *statistics, *regions_, *timeline, *measurements});
    welcome_ = new Welcome(*viewport_, *document_);

    connect(viewport_, &Viewport::changed, this, &MainWindow::refresh);
    connect(viewport_, &Viewport::pointed, status_, &StatusBar::setReadOut);
    connect(panel_, &Panel::refused, this, [this](const QString& message) { banner_->post(message); });
    const auto tellSaved = [this](const QString& file) {
        status_->showMessage("Saved " + file, 6000);
        refresh();
    };
    connect(exports_, &Exports::saved, this, tellSaved);
    connect(document_, &Document::saved, this, tellSaved);
    connect(player_, &MoviePlayer::saved, this, tellSaved);
    connect(exports_, &Exports::copied, this,
            [this](const QString& what) { status_->showMessage("Copied " + what, 6000); });
    connect(
        player_, &MoviePlayer::failed, this, [this](const QString& message) { banner_->post(message); },
        Qt::QueuedConnection);
    connect(player_, &MoviePlayer::runningChanged, this,
            [this](bool running) { document_->isAutosavePaused = running; });
    qApp->installEventFilter(this);
    viewport_->setFocus();
}

void MainWindow::refresh() {
    Workspace& workspace = viewport_->viewer()->workspace();
    for (const auto& message : workspace.takeMessages()) {
        if (message.isGpuFault) {
            banner_->post({qt(message.note.text), {{"Go on with the CPU", [this] { viewport_->goOnWithCpu(); }}}});
            continue;
        }
        banner_->post(bannerMessageOf(workspace, message, [this](LayerId layer, const std::string& setting) {
            reveal(layer, setting)->setFocus();
        }));
        if (message.isFailure &&
            workspace.layerWith(message.layer, message.note.setting) == workspace.scene().selected) {
            panel_->reveal(message.note.setting);
        }
    }
    banner_->dropOutdated();
    const auto& layers = workspace.scene().layers;
    welcome_->setVisible(layers.empty() && workspace.isSettled());
    const auto name =
        !document_->file().empty() ? document_->file().stem().string() : (layers.empty() ? "" : layers.front().name);
    setWindowTitle(name.empty() ? "Voxloom" : qt(name) + (document_->isModified() ? "*" : "") + " – Voxloom");
    setWindowFilePath(
        qt((document_->file().empty() && !layers.empty() ? layers.front().file : document_->file()).string()));
    layers_->refresh();
    panel_->refresh();
    status_->refresh();
}

QWidget* MainWindow::reveal(LayerId layer, const std::string& parameter) {
    viewport_->viewer()->workspace().edit(
        [&](Scene& scene) { scene.selected = scene.find(layer) != nullptr ? layer : scene.selected; });
    return panel_->reveal(parameter);
}

void MainWindow::closeEvent(QCloseEvent* event) {
    if (document_ != nullptr && !mayClose_ && (document_->isModified() || document_->isWriting())) {
        event->ignore();
        if (!player_->isWriting()) {
            player_->stop();
        }
        document_->afterAsking([this] {
            mayClose_ = true;
            close();
        });
    }
}

bool MainWindow::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() == QEvent::MouseButtonPress || event->type() == QEvent::MouseButtonDblClick) {
        viewport_->viewer()->workspace().beginGesture();
    } else if (event->type() == QEvent::MouseButtonRelease) {
        viewport_->viewer()->workspace().endGesture();
    }
    return false;
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (event->mimeData()->hasUrls() && viewport_->viewer() != nullptr) {
        event->acceptProposedAction();
    }
}

void MainWindow::dropEvent(QDropEvent* event) {
    std::vector<Path> files;
    for (const auto& url : event->mimeData()->urls()) {
        files.push_back(pathOf(url));
    }
    document_->open(files);
}

} // namespace voxloom::ui
