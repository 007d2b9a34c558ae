#include "ui/Dialogs.h"
#include "ui/QtText.h"
#include "ui/movie/TimelineBar.h"
#include "ui/window/actions/ActionMaker.h"
#include "ui/window/actions/Actions.h"

#include <QMainWindow>
#include <QMenu>

namespace voxloom::ui {
namespace {

class FilmActions : public ActionMaker {
public:
    FilmActions(QMainWindow& window, Viewport& viewport, const Helpers& helpers, QMenu& menu)
        : ActionMaker(window, viewport, helpers.exports), player_(&helpers.player) {
        add(menu, "Save figure…", QKeySequence("Ctrl+Shift+P"), hasLayers, [this] {
            askWhereToSave(window_, "Save a figure", name() + " figure", "PNG (*.png);;TIFF (*.tif)",
                           [this](const Path& file) { exports_->saveFigure(file); });
        });
        add(menu, "Copy figure", QKeySequence("Ctrl+Shift+C"), hasLayers, [this] { exports_->copyFigure(); });
        menu.addSeparator();
        addMotion(menu, "Turntable…", "turntable", hasLayers);
        addMotion(menu, "Sweep through the slices…", "sweep", hasLayers);
        addMotion(menu, "Grow from the seeds…", "growth", [](const Scene& scene) {
            return std::ranges::any_of(scene.layers,
                                       [](const Layer& layer) { return layer.hasLines() || layer.hasNetwork(); });
        });
        menu.addSeparator();
        TimelineBar& timeline = helpers.timeline;
        auto* toggle = add(menu, "Timeline", {}, always, [&timeline] { timeline.setVisible(timeline.isHidden()); });
        toggle->setCheckable(true);
        connect(&menu, &QMenu::aboutToShow, toggle, [toggle, &timeline] { toggle->setChecked(timeline.isVisible()); });
        add(menu, "Add keyframe", QKeySequence("Ctrl+K"), hasLayers, [&timeline] { timeline.addKeyframe(); });
        add(menu, "Preview", {}, hasLayers, [this] { player_->preview(); });
        add(menu, "Save movie…", {}, hasLayers, [this] { askForMovie(); });
    }

private:
    [[nodiscard]] QString name() const { return qt(workspace().scene().layers.front().name).replace('.', '_'); }

    void addMotion(QMenu& menu, const QString& text, const char* motion, const Condition& possible) {
        add(menu, text, {}, possible, [this, motion] {
            workspace().edit([&](Scene& scene) { scene.film.set("motion", motion); });
            askForMovie();
        });
    }

    void askForMovie() {
        askWhereToSave(
            window_, "Save a movie", name(), "H.264 (*.mp4);;WebM (*.webm);;GIF (*.gif);;Numbered pictures (*.png)",
            [this](const Path& file) {
                const bool needsNumbers = file.extension() == ".png" && !render::isMovieName(file);
                const Path movie = needsNumbers ? file.parent_path() / (file.stem().string() + "_####.png") : file;
                askBeforeReplacing(window_, render::fileOfFrame(movie, 0), file,
                                   [this, movie] { player_->exportTo(movie); });
            });
    }

    MoviePlayer* player_;
};

} // namespace

void addFilmActions(QMainWindow& window, Viewport& viewport, const Helpers& helpers, QMenu& menu) {
    new FilmActions(window, viewport, helpers, menu);
}

} // namespace voxloom::ui
