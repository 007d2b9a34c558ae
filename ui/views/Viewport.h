#pragma once

#include "ui/views/Keys.h"

#include <QOpenGLWidget>
#include <QTimer>

namespace voxloom::ui {

/// Finds functions in Qt's current context.
[[nodiscard]] render::GlLoader qtGlLoader();

/// The widget that holds the four views, and that keeps the workspace computing.
class Viewport : public QOpenGLWidget {
    Q_OBJECT

public:
    Viewport(render::ComputePath best, QWidget* parent);
    ~Viewport() override;
    Q_DISABLE_COPY_MOVE(Viewport)

    /// Null until `started`, and for good if OpenGL fails.
    [[nodiscard]] render::Viewer* viewer() const { return viewer_.get(); }
    /// Calls `action` with the context current, once every layer has its exact result. A failure goes to `failed`.
    void whenSettled(std::function<void(render::Viewer&)> action);
    /// Computes everything again without CUDA.
    void goOnWithCpu();
    /// Whether the screen shows the exact result of the scene as it is.
    [[nodiscard]] bool isUpToDate() const;

signals:
    void started();
    /// A result, a status or the progress may have changed.
    void changed();
    void pointed(const QString& readOut);
    void failed(const QString& message);

protected:
    void initializeGL() override;
    void paintGL() override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;

private:
    void pump();
    void postWarnings();
    void redraw();
    void guarded(const std::function<void()>& work);
    [[nodiscard]] glm::dvec2 pixelOf(QPointF position) const;

    render::ComputePath best_;
    std::unique_ptr<render::Viewer> viewer_;
    std::unique_ptr<Gestures> gestures_;
    std::unique_ptr<Keys> keys_;
    std::vector<std::function<void(render::Viewer&)>> waiting_;
    QTimer pumpTimer_;
    /// Runs while things move; the views get their full detail when it ends.
    QTimer restTimer_;
    std::uint64_t drawnRevision_ = 0;
    bool drawnCoarsely_ = false;
    double drawMilliseconds_ = 0;
};

} // namespace voxloom::ui
