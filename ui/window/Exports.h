#pragma once

#include "ui/Background.h"
#include "ui/views/Viewport.h"

namespace voxloom::ui {

/// Writes what the window shows to files. Each waits for the exact result, and writes in the background.
class Exports : public QObject {
    Q_OBJECT

public:
    Exports(Viewport& viewport, QObject* parent);

    void saveLines(LayerId layer, const Path& file);
    /// On the grid of the first image.
    void saveDensity(LayerId layer, const Path& file);
    void saveReconstruction(LayerId layer, const Path& file);
    void saveLabels(LayerId layer, const Path& file);
    void saveRegionTable(LayerId layer, const Path& file);
    /// These two are of the selected regions, or else of all that are shown.
    void saveMaskedMap(LayerId layer, const Path& file);
    void saveSurfaces(LayerId layer, const Path& file);
    /// In any of the formats of io::writeNetwork.
    void saveNetwork(LayerId layer, const Path& file, bool inVoxels);
    void saveScreenshot(const Path& file);
    /// As the scene's film parameters have it.
    void saveFigure(const Path& file);
    void copyFigure();
    /// The command line that gives a derived layer.
    void copyCommand(LayerId layer);
    void saveText(const Path& file, std::string text);
    /// Whether a file is waiting for its result, or is being written.
    [[nodiscard]] bool isBusy() const { return waiting_ > 0 || background_.isBusy(); }

    /// The project's own file, which no export may replace either.
    std::function<Path()> projectFile;

signals:
    void saved(const QString& file);
    void copied(const QString& what);
    void warned(const QString& message);
    void failed(const QString& message);

private:
    void whenSettled(std::function<void(render::Viewer&)> action);
    void write(const Path& file, std::function<void()> writing);
    void writeVolume(LayerId layer, const Path& file, std::function<Volume()> make);

    Viewport* viewport_;
    int waiting_ = 0;
    Background background_;
};

} // namespace voxloom::ui
