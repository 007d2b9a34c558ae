#include "ui/window/Actions.h"

#include "core/Demos.h"
#include "core/project/Commands.h"
#include "ui/Dialogs.h"
#include "ui/QtText.h"
#include "ui/window/ActionMaker.h"
#include "ui/window/Document.h"
#include "ui/window/Help.h"
#include "ui/window/RawDialog.h"

#include <QMainWindow>
#include <QMenuBar>
#include <QToolBar>

namespace voxloom::ui {
namespace {

class Actions : public ActionMaker {
public:
    Actions(QMainWindow& window, Viewport& viewport, Exports& exports)
        : ActionMaker(window, viewport, exports), bar_(addBar("Tools", always)),
          tractMenu_(new QMenu("&Tracts", &window)), tractBar_(addTractActions(window, viewport, exports, *tractMenu_)),
          volumeBar_(addBar("Volume", [](const Scene& scene) { return scene.currentVolume() != nullptr; })) {
        // The tools of the layer in hand join a second row. It is always there, so that the views hold still.
        window.addToolBarBreak();
        viewBar_ = addBar("Views", always);
    }

    void addFileMenu(Document& document) {
        QMenu& menu = *window_->menuBar()->addMenu("&File");
        bar_->addAction(add(menu, "Open…", QKeySequence::Open, always, [this, &document] {
            const auto filters =
                imageFilter("Projects, images, tractograms, networks and models",
                            "*.voxloom *.tck *.trk *.trx *.swc *.eswc *.nxs *.nx *.bval *.bvec *.b *.raw *.pdb "
                            "*.ent *.cif *.pdb.gz *.ent.gz *.cif.gz");
            askForFiles(window_, "Open", filters, [&document](const auto& files) { document.open(files); });
        }));
        QMenu* recent = menu.addMenu("Open recent");
        connect(&menu, &QMenu::aboutToShow, recent, [recent, &document] {
            recent->clear();
            for (const auto& file : Document::recentFiles()) {
                recent->addAction(qt(file.string()).replace('&', "&&"), [file, &document] { document.open({file}); });
            }
            recent->setEnabled(!recent->isEmpty());
        });
        add(menu, "Open a folder of slices…", {}, always, [this, &document] {
            askForFolder(window_, "Open a folder of slices, a DICOM study or a Zarr store",
                         [&document](const auto& folders) { document.open(folders); });
        });
        add(menu, "Open raw voxels…", {}, always, [this] {
            askForFile(window_, "Open a file of bare voxels", "All files (*)",
                       [this](const Path& file) { askForRawLayout(window_, workspace(), file); });
        });
        for (const auto& demo : demos()) {
            add(menu, qt("Open the " + demo.activity + " demo"), {}, always,
                [this, path = demo.path()] { workspace().open({path}); });
        }
        menu.addSeparator();
        add(menu, "Save project", QKeySequence::Save, hasLayers, [&document] { document.save(); });
        add(menu, "Save project as…", QKeySequence("Ctrl+Shift+S"), hasLayers, [&document] { document.saveAs(); });
        add(menu, "Close project", QKeySequence("Ctrl+W"), hasLayers,
            [&document] { document.afterAsking([&document] { document.clear(); }); });
        menu.addSeparator();

        bar_->addAction(add(menu, "Screenshot…", QKeySequence("Ctrl+P"), hasLayers, [this] {
            askWhereToSave(window_, "Save a screenshot", "voxloom", "PNG (*.png)",
                           [this](const Path& file) { exports_->saveScreenshot(file); });
        }));
        menu.addSeparator();
        add(menu, "Quit", QKeySequence("Ctrl+Q"), always, [this] { window_->close(); });
    }

    void addEditMenu() {
        QMenu& menu = *window_->menuBar()->addMenu("&Edit");
        add(
            menu, "Undo", QKeySequence::Undo,
            [this](const Scene& /*scene*/) { return workspace().history().canUndo(); }, [this] { workspace().undo(); });
        add(
            menu, "Redo", QKeySequence("Ctrl+Shift+Z"),
            [this](const Scene& /*scene*/) { return workspace().history().canRedo(); }, [this] { workspace().redo(); });
        menu.addSeparator();
        add(
            menu, "Copy as command", {},
            [](const Scene& scene) {
                return scene.find(scene.selected) != nullptr && isDerived(scene.at(scene.selected));
            },
            [this] { exports_->copyCommand(workspace().scene().selected); });
    }

    void addLayerMenu() {
        QMenu& menu = *window_->menuBar()->addMenu("&Layer");
        // Without its live layer a scan could not be tracked again; hiding it does what removing would.
        const auto removable = [](const Scene& scene) {
            return scene.find(scene.selected) != nullptr && !scene.at(scene.selected).live;
        };
        auto* remove = addEdit(menu, "Remove", "Remove the selected layer (Delete)", QKeySequence::Delete, removable,
                               [](Scene& scene) { scene.remove(scene.selected); });
        bar_->addAction(remove);
        // While regions are selected, the key deletes those.
        keepUp([remove](const Scene& scene) {
            const Layer* labels = scene.currentSegments();
            remove->setShortcut(labels != nullptr && labels->appearance.isSet("selected") ? QKeySequence()
                                                                                          : QKeySequence::Delete);
        });
    }

    /// An entry for each operation on images.
    void addImageMenu() {
        QMenu& menu = *window_->menuBar()->addMenu("&Image");
        for (const Operation& operation : operations()) {
            if (operation.title.empty()) {
                continue;
            }
            const auto tip =
                operation.command.summary + (operation.shortcut.empty() ? "" : " (" + operation.shortcut + ")");
            volumeBar_->addAction(addEdit(
                menu, qt(operation.title), qt(tip), qt(operation.shortcut),
                [&operation](const Scene& scene) { return inputFor(operation, scene) != nullptr; },
                [this, &operation](Scene& scene) {
                    const LayerId input = inputFor(operation, scene)->id;
                    const LayerStatus& status = workspace().status(input);
                    scene.derive(operation.name, input, status.grid.value_or(Grid{}),
                                 status.image ? status.image->summary : Summary());
                }));
        }
        menu.addSeparator();
        auto* save = addSaving(menu, "volume", {},
                               "TIFF (*.tif);;OME-TIFF (*.ome.tif);;OME-Zarr (*.ome.zarr);;HDF5 (*.h5);;NIfTI "
                               "(*.nii.gz);;MRC (*.mrc);;NRRD (*.nrrd)",
                               &Scene::currentVolume);
        addBar("Result", [](const Scene& scene) {
            const Layer* volume = scene.currentVolume();
            return volume != nullptr && volume->id == scene.selected && !volume->isImageFile();
        })->addAction(save);
    }

    void addTractMenu() { window_->menuBar()->addMenu(tractMenu_); }

    void addViewMenu(QWidget& statistics) {
        QMenu& menu = *window_->menuBar()->addMenu("&View");
        viewBar_->addAction(add(menu, "Reset views", Qt::Key_R, hasLayers, [this] {
            viewport_->viewer()->resetCameras();
            viewport_->update();
        }));
        viewBar_->addAction(
            addTool(menu, "Ruler", "Drag in a slice to measure a length (L)", Qt::Key_L, hasLayers, Tool::Ruler));
        addEdit(
            menu, "Put the tool down", "", Qt::Key_Escape, [](const Scene& scene) { return scene.tool != Tool::Point; },
            [](Scene& scene) { scene.tool = Tool::Point; });
        add(menu, "Go to the views", Qt::Key_F6, always, [this] { viewport_->setFocus(); });
        auto* toggle =
            add(menu, "Statistics", Qt::Key_T, always, [&statistics] { statistics.setVisible(statistics.isHidden()); });
        toggle->setCheckable(true);
        tractBar_->addAction(toggle);
    }

private:
    /// Labels and a scan's anisotropy are taken only when they are selected, and labels only to make an image of.
    static const Layer* inputFor(const Operation& operation, const Scene& scene) {
        if (Parameters(operation.parameters).has("corrections") && scene.currentSegments() != nullptr) {
            return scene.currentSegments()->operation != &operation ? scene.currentSegments() : nullptr;
        }
        const Layer* selected = scene.find(scene.selected);
        const bool isTaken = selected != nullptr &&
                             (selected->hasVoxels() || (selected->hasLabels() && operation.output == DataKind::Image));
        return isTaken ? selected : scene.currentVolume();
    }
    static bool hasLayers(const Scene& scene) { return !scene.layers.empty(); }
    QToolBar* bar_;
    QMenu* tractMenu_;
    QToolBar* tractBar_;
    QToolBar* volumeBar_;
    QToolBar* viewBar_ = nullptr;
};

} // namespace

void addActions(QMainWindow& window, Viewport& viewport, const Helpers& helpers) {
    Exports& exports = helpers.exports;
    auto* actions = new Actions(window, viewport, exports);
    actions->addFileMenu(helpers.document);
    actions->addEditMenu();
    actions->addLayerMenu();
    actions->addImageMenu();
    actions->addTractMenu();
    addReconstructionActions(window, viewport, exports, *window.menuBar()->addMenu("&Reconstruction"));
    addClassifierActions(window, viewport, exports, *window.menuBar()->addMenu("&Classifier"));
    QMenu& segments = *window.menuBar()->addMenu("&Segments");
    addSegmentActions(window, viewport, exports, segments, helpers.regions);
    addCorrectionActions(window, viewport, exports, segments);
    addNetworkActions(window, viewport, exports, *window.menuBar()->addMenu("&Network"));
    actions->addViewMenu(helpers.statistics);
    addFilmActions(window, viewport, helpers, *window.menuBar()->addMenu("Fi&gures"));
    addHelpActions(window, *window.menuBar()->addMenu("&Help"));
}

} // namespace voxloom::ui
