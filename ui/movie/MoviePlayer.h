#pragma once

#include "render/Filming.h"
#include "render/MovieFile.h"
#include "ui/Background.h"
#include "ui/views/Viewport.h"

class QProgressDialog;

namespace voxloom::ui {

/// Plays the scene's movie in the window, or writes it to a file, a frame at a time between the window's events.
class MoviePlayer : public QObject {
    Q_OBJECT

public:
    MoviePlayer(QWidget& window, Viewport& viewport);
    ~MoviePlayer() override;
    Q_DISABLE_COPY_MOVE(MoviePlayer)

    /// At its true speed, leaving out the frames that there is no time for. Any key or click stops it.
    void preview();
    void exportTo(const Path& file);
    /// Puts the scene back. A file that was being written is left as it was before.
    void stop();
    [[nodiscard]] bool isRunning() const { return filming_ != nullptr; }
    /// From when a movie is asked for until its file is whole.
    [[nodiscard]] bool isWriting() const { return isExporting_ || background_.isBusy(); }

signals:
    void runningChanged(bool running);
    void saved(const QString& file);
    void failed(const QString& message);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    /// Once the workspace has settled, unless it has been stopped by then. A failure stops it.
    void next(const std::function<void(render::Viewer&)>& step);
    void play(const Stopwatch& clock);
    void record(int frame, const Path& file);

    QWidget* window_;
    Viewport* viewport_;
    std::unique_ptr<render::Filming> filming_;
    std::shared_ptr<render::MovieFile> movie_;
    QProgressDialog* progress_ = nullptr;
    int stops_ = 0;
    bool isExporting_ = false;
    Background background_{nullptr};
};

} // namespace voxloom::ui
