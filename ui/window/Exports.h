#pragma once

#include "ui/Background.h"
#include "ui/views/Viewport.h"

namespace voxloom::ui {

/// Writes what the window shows to files. Each is of the scene as it was when it was asked for, waits for that scene's
/// exact result, and is written in the background.
class Exports : public QObject {
    Q_OBJECT

public:
    Exports(Viewport& viewport, QObject* parent);

    /// `part` is the option by which the layer's command names the file. Surfaces and a masked map are of the selected
    /// regions, or else of all that are shown; a density is on the grid of the first image.
    void saveResult(LayerId layer, const Path& file, const std::string& part = "output", bool inVoxels = false);
    void saveScreenshot(const Path& file);
    /// As the scene's film parameters have it.
    void saveFigure(const Path& file);
    void copyFigure();
    /// The command line, or the Python, that gives a derived layer.
    void copyCommand(LayerId layer, bool asPython = false);
    void saveText(const Path& file, std::string text);
    /// Whether a file is waiting for its result, or is being written.
    [[nodiscard]] bool isBusy() const { return waiting_ > 0 || background_.isBusy(); }

    /// Gives up the files that are being written, which leaves any earlier ones as they were.
    void cancel();
    /// The project's own file, which no export may replace either.
    std::function<Path()> projectFile;

signals:
    void saved(const QString& file);
    void copied(const QString& what);
    void started();
    void warned(const QString& message);
    void failed(const QString& message);

private:
    void whenExact(std::function<void(render::Viewer&)> action);
    /// With the cameras as they are now.
    void whenDrawable(std::function<void(render::Viewer&)> action);
    void fetchAndWrite(Workspace& workspace, LayerId layer, const std::shared_ptr<Export>& output);
    [[nodiscard]] std::vector<Path> inputs() const;
    void write(const Path& file, std::vector<Path> inputs, std::function<void(const Progress&)> writing);

    Viewport* viewport_;
    int waiting_ = 0;
    std::atomic<int> cancellations_ = 0;
    Background background_;
};

} // namespace voxloom::ui
