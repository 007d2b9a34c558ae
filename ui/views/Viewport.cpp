#include "ui/views/Viewport.h"

#include "ui/QtText.h"

#include <QGuiApplication>
#include <QMouseEvent>
#include <QOpenGLContext>

namespace voxloom::ui {

using Detail = render::Viewer::Detail;

render::GlLoader qtGlLoader() {
    return [](void* /*unused*/, const char* name) { return QOpenGLContext::currentContext()->getProcAddress(name); };
}

Viewport::Viewport(render::ComputePath best, QWidget* parent) : QOpenGLWidget(parent), best_(best) {
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setMinimumSize(320, 240);
    pumpTimer_.setSingleShot(true);
    connect(&pumpTimer_, &QTimer::timeout, this, &Viewport::pump);
    restTimer_.setSingleShot(true);
    restTimer_.setInterval(300);
    connect(&restTimer_, &QTimer::timeout, this, [this] {
        if (QGuiApplication::mouseButtons() != Qt::NoButton) {
            restTimer_.start();
        } else if (drawnCoarsely_) {
            update();
        }
    });
}

Viewport::~Viewport() {
    makeCurrent();
    keys_.reset();
    gestures_.reset();
    viewer_.reset();
}

void Viewport::guarded(const std::function<void()>& work) {
    try {
        work();
    } catch (const std::exception& error) {
        emit failed(error.what());
    }
}

void Viewport::initializeGL() {
    guarded([this] {
        viewer_ = std::make_unique<render::Viewer>(
            qtGlLoader(), best_, [this] { QMetaObject::invokeMethod(&pumpTimer_, [this] { pumpTimer_.start(); }); });
        gestures_ = std::make_unique<Gestures>(*viewer_, [this](auto action) { whenSettled(std::move(action)); });
        keys_ = std::make_unique<Keys>(*viewer_, *gestures_);
        QMetaObject::invokeMethod(
            this,
            [this] {
                emit started();
                pumpTimer_.start();
            },
            Qt::QueuedConnection);
    });
}

void Viewport::whenSettled(std::function<void(render::Viewer&)> action) {
    waiting_.push_back(std::move(action));
    pumpTimer_.start();
}

void Viewport::goOnWithCpu() {
    makeCurrent();
    guarded([this] { viewer_->goOnWithCpu(); });
}

bool Viewport::isUpToDate() const {
    return viewer_ && viewer_->workspace().isSettled() && !pumpTimer_.isActive() && waiting_.empty() &&
           drawnRevision_ == viewer_->workspace().revision() && !viewer_->isLoadingBricks();
}

void Viewport::pump() {
    if (!viewer_) {
        return;
    }
    makeCurrent();
    Workspace& workspace = viewer_->workspace();
    guarded([&] {
        // Where drawing is slow, computing for less time than that would only add frames.
        if (workspace.advance(
                std::clamp(drawMilliseconds_, workspace.backend().device->isCuda() ? 12.0 : 60.0, 120.0))) {
            pumpTimer_.start();
        }
    });
    // An action that edits the scene leaves the next to wait again.
    while (workspace.isSettled() && !waiting_.empty()) {
        const auto action = std::move(waiting_.front());
        waiting_.erase(waiting_.begin());
        guarded([&] { action(*viewer_); });
    }
    setCursor(workspace.scene().tool == Tool::Point ? Qt::ArrowCursor : Qt::CrossCursor);
    if (workspace.revision() != drawnRevision_) {
        redraw();
    } else if (viewer_->hasNewBricks()) {
        update();
    }
    postWarnings();
    emit changed();
}

void Viewport::redraw() {
    restTimer_.start();
    update();
}

void Viewport::paintGL() {
    if (!viewer_) {
        return;
    }
    guarded([this] {
        const Stopwatch stopwatch;
        const QSize pixels = size() * devicePixelRatio();
        viewer_->resize({pixels.width(), pixels.height()}, devicePixelRatio());
        drawnRevision_ = viewer_->workspace().revision();
        const bool moving = restTimer_.isActive();
        drawnCoarsely_ = viewer_->draw(moving ? Detail::Moving : Detail::Still);
        viewer_->copyTo(defaultFramebufferObject());
        if ((!moving && viewer_->isRefining()) || viewer_->hasNewBricks()) {
            QMetaObject::invokeMethod(this, [this] { update(); }, Qt::QueuedConnection);
        }
        if (moving) {
            drawMilliseconds_ = stopwatch.milliseconds();
            restTimer_.start();
        }
    });
    postWarnings();
}

void Viewport::postWarnings() {
    for (const auto& warning : viewer_->takeWarnings()) {
        emit failed(qt(warning));
    }
}

glm::dvec2 Viewport::pixelOf(QPointF position) const {
    return glm::dvec2(position.x(), position.y()) * devicePixelRatio();
}

void Viewport::mousePressEvent(QMouseEvent* event) {
    if (gestures_) {
        guarded([&] { gestures_->press(pixelOf(event->position()), event->button(), event->modifiers()); });
    }
}

void Viewport::mouseMoveEvent(QMouseEvent* event) {
    if (!gestures_) {
        return;
    }
    const glm::dvec2 pixel = pixelOf(event->position());
    keys_->follow(pixel);
    guarded([&] { gestures_->move(pixel); });
    // An edit is drawn once it has been computed; a camera's move needs no computing.
    if (gestures_->isDragging() && !pumpTimer_.isActive()) {
        redraw();
    }
    makeCurrent();
    emit pointed(qt(gestures_->readOut(pixel)));
}

void Viewport::mouseReleaseEvent(QMouseEvent* /*event*/) {
    if (gestures_) {
        guarded([&] { gestures_->release(); });
    }
}

void Viewport::mouseDoubleClickEvent(QMouseEvent* event) {
    if (gestures_ && event->button() == Qt::LeftButton) {
        guarded([&] { gestures_->doubleClick(pixelOf(event->position())); });
        redraw();
    } else {
        mousePressEvent(event);
    }
}

void Viewport::wheelEvent(QWheelEvent* event) {
    if (gestures_) {
        guarded(
            [&] { gestures_->wheel(pixelOf(event->position()), event->angleDelta().y() / 120.0, event->modifiers()); });
        redraw();
    }
}

void Viewport::keyPressEvent(QKeyEvent* event) {
    bool isTaken = false;
    guarded([&] { isTaken = keys_ && keys_->press(event->keyCombination()); });
    if (!isTaken) {
        QOpenGLWidget::keyPressEvent(event);
        return;
    }
    redraw();
    makeCurrent();
    emit pointed(qt(keys_->readOut()));
}

void Viewport::focusOutEvent(QFocusEvent* event) {
    if (keys_) {
        guarded([&] { keys_->endDrag(); });
    }
    QOpenGLWidget::focusOutEvent(event);
}

} // namespace voxloom::ui
