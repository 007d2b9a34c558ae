#include "ui/movie/MoviePlayer.h"

#include "core/io/Companions.h"
#include "core/project/Inputs.h"
#include "ui/QtText.h"

#include <QApplication>
#include <QProgressDialog>

namespace voxloom::ui {

MoviePlayer::MoviePlayer(QWidget& window, Viewport& viewport)
    : QObject(&window), window_(&window), viewport_(&viewport) {
    connect(&background_, &Background::failed, this, &MoviePlayer::failed);
    qApp->installEventFilter(this);
}

MoviePlayer::~MoviePlayer() = default;

bool MoviePlayer::eventFilter(QObject* /*watched*/, QEvent* event) {
    const auto type = event->type();
    // An edit during the preview would be lost when the scene is put back.
    if (filming_ && !movie_ &&
        (type == QEvent::MouseButtonPress || type == QEvent::KeyPress || type == QEvent::Wheel ||
         type == QEvent::Shortcut || type == QEvent::Drop)) {
        stop();
        return true;
    }
    return false;
}

void MoviePlayer::next(const std::function<void(render::Viewer&)>& step) {
    QTimer::singleShot(1, this, [this, step, stops = stops_] {
        viewport_->whenSettled([this, step, stops](render::Viewer& viewer) {
            try {
                if (stops == stops_) {
                    step(viewer);
                }
            } catch (const std::exception& error) {
                stop();
                emit failed(error.what());
            }
        });
    });
}

void MoviePlayer::stop() {
    ++stops_;
    isExporting_ = false;
    filming_.reset();
    movie_.reset();
    if (progress_ != nullptr) {
        std::exchange(progress_, nullptr)->deleteLater();
    }
    viewport_->setUpdatesEnabled(true);
    viewport_->update();
    emit runningChanged(false);
}

void MoviePlayer::preview() {
    stop();
    next([this](render::Viewer& viewer) {
        filming_ = std::make_unique<render::Filming>(viewer);
        emit runningChanged(true);
        play({});
    });
}

void MoviePlayer::play(const Stopwatch& clock) {
    next([this, clock](render::Viewer& /*viewer*/) {
        viewport_->repaint();
        if (const auto frame = static_cast<int>(clock.seconds() * filming_->rate()); frame < filming_->frameCount()) {
            filming_->stage(frame);
            play(clock);
        } else {
            stop();
        }
    });
}

void MoviePlayer::exportTo(const Path& file) {
    stop();
    isExporting_ = true;
    next([this, file](render::Viewer& viewer) {
        const auto inputs = inputsOf(viewer.workspace().scene());
        for (int frame = 0; frame < frameCountOf(viewer.workspace().scene()); ++frame) {
            if (frame == 0 || render::fileOfFrame(file, frame) != file) {
                io::requireNoInput(render::fileOfFrame(file, frame), inputs);
            }
        }
        const auto origin = render::provenanceOfPictures(viewer.workspace().scene());
        filming_ = std::make_unique<render::Filming>(viewer);
        const auto& framing = filming_->framing();
        movie_ = std::make_shared<render::MovieFile>(file, framing.size, filming_->rate(),
                                                     framing.backdrop == render::Backdrop::Transparent, origin);
        // The scene is the movie's until it is done, so the window takes no edits meanwhile.
        progress_ = new QProgressDialog(qt("Writing " + file.filename().string()), "Cancel", 0, filming_->frameCount(),
                                        window_);
        progress_->setWindowTitle("Movie");
        progress_->setWindowModality(Qt::WindowModal);
        progress_->show();
        connect(progress_, &QProgressDialog::canceled, this, &MoviePlayer::stop);
        viewport_->setUpdatesEnabled(false);
        emit runningChanged(true);
        record(0, file);
    });
}

void MoviePlayer::record(int frame, const Path& file) {
    next([this, frame, file](render::Viewer& /*viewer*/) {
        filming_->renderFrame(*movie_);
        if (frame + 1 < filming_->frameCount()) {
            filming_->stage(frame + 1);
            // A modal dialog handles events when it is given a value, which must not happen within the viewport's step.
            QTimer::singleShot(0, progress_, [dialog = progress_, frame] { dialog->setValue(frame + 1); });
            record(frame + 1, file);
            return;
        }
        background_.run([this, file, movie = movie_] {
            movie->commit();
            return [this, file] { emit saved(qt(file.string())); };
        });
        stop();
    });
}

} // namespace voxloom::ui
