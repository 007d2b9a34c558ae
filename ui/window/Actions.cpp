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
          tractBar_(addBar("Tracts", hasAnyLines)),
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
        tractBar_->addAction(addSaving(menu, "tracts", QKeySequence("Ctrl+T"),
                                       "MRtrix (*.tck);;TRX (*.trx);;TrackVis (*.trk);;VTK (*.vtp)",
                                       &Scene::currentLines));
        addSaving(menu, "track density", {}, "NIfTI (*.nii.gz)", &Scene::currentLines, "density");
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
        addToTracts(menu, "Keep", "Copy the current lines into a bundle of their own (K)", Qt::Key_K, hasLines,
                    [](Scene& scene) { scene.keep(scene.currentLines()->id); });
        addToTracts(
            menu, "Whole brain", "Seed everywhere in the mask (W)", Qt::Key_W,
            [](const Scene& scene) { return scene.liveTracts() != nullptr; },
            [](Scene& scene) {
                scene.selected = scene.liveTracts()->id;
                for (const auto* seeding : {"seed-sphere", "seed-image", "seed-interface", "seed-points"}) {
                    scene.at(scene.selected).recipe.set(seeding, {});
                }
            });
        menu.addSeparator();
        for (const std::string shape : {"sphere", "box"}) {
            addToTracts(menu, qt("Add " + shape), qt("Filter the current lines by a " + shape + " at the crosshair"),
                        {}, hasLines, [this, shape](Scene& scene) {
                            scene.addRegion(scene.currentLines()->id, shape, regionSize());
                        });
        }
        tractBar_->addAction(add(menu, "Add mask or atlas…", {}, hasLines, [this] {
            askForFile(window_, "Filter by a mask or an atlas", imageFilter(), [this](const Path& file) {
                workspace().edit([&](Scene& scene) {
                    if (hasLines(scene)) {
                        scene.at(scene.addRegion(scene.currentLines()->id, "image", regionSize()))
                            .recipe.set("image", file.string());
                    }
                });
            });
        }));
        menu.addSeparator();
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
    static bool hasLines(const Scene& scene) { return scene.currentLines() != nullptr; }
    static bool hasAnyLines(const Scene& scene) { return std::ranges::any_of(scene.layers, &Layer::hasLines); }

    [[nodiscard]] double regionSize() const {
        const auto grid = workspace().grid();
        const auto sides = grid ? grid->bounds().high - grid->bounds().low : glm::dvec3(100);
        const double size = std::max({sides.x, sides.y, sides.z}) / 12;
        return size > 4 ? 2 * std::round(size / 2) : size;
    }

    void addToTracts(QMenu& menu, const QString& text, const QString& tip, const QKeySequence& keys,
                     const Condition& possible, const std::function<void(Scene&)>& change) {
        tractBar_->addAction(addEdit(menu, text, tip, keys, possible, change));
    }

    QToolBar* bar_;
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
