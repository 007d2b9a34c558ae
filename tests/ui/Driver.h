#pragma once

#include "ui/window/MainWindow.h"

namespace voxloom::test {

/// Works a real window as a user does: by its mouse, its keys and its controls.
class Driver {
public:
    Driver(render::ComputePath path, const std::vector<Path>& files);

    [[nodiscard]] ui::MainWindow& window() { return window_; }
    [[nodiscard]] render::Viewer& viewer() const { return *window_.viewport().viewer(); }
    [[nodiscard]] Workspace& workspace() const { return viewer().workspace(); }
    [[nodiscard]] const Layer& selected() const { return workspace().scene().at(workspace().scene().selected); }

    /// Waits until the screen shows the exact result. Throws if that takes minutes.
    void settle();
    [[nodiscard]] QPoint pixelOf(render::View view, glm::dvec3 world) const;
    void click(render::View view, glm::dvec3 world, Qt::KeyboardModifiers keys = {});
    void drag(QPoint from, QPoint to, Qt::MouseButton button = Qt::LeftButton);
    void wheel(QPoint where, int notches, Qt::KeyboardModifiers keys = {});
    void drop(const std::vector<Path>& files);
    void trigger(const QString& action);
    /// The button that shows with this label.
    void press(const QString& label);
    void dismissWarning();
    /// Clicks a layer's row in the list.
    void select(const QString& layer);

    /// The control of this name in the panel or the status bar.
    template <class Control>
    [[nodiscard]] Control& control(const QString& name) const {
        auto* found = window_.findChild<Control*>(name);
        return found != nullptr ? *found : throw std::runtime_error("There is no control named " + name.toStdString());
    }
    void type(const QString& parameter, const QString& text);
    void choose(const QString& parameter, const QString& choice);
    /// Drags the handle to a share of the slider's length.
    void slide(const QString& parameter, double share);

    /// What the views show now.
    [[nodiscard]] QImage picture(render::View view);
    /// The current lines, as the window saves them.
    [[nodiscard]] Streamlines savedLines(const Path& file);

private:
    ui::MainWindow window_;
};

[[nodiscard]] int countWhere(const QImage& image, const std::function<bool(QColor)>& test);

} // namespace voxloom::test
