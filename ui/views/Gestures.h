#pragma once

#include "ui/views/ToolDrags.h"

#include <Qt>

namespace voxloom::ui {

/// Turns the mouse's doings in the views into edits and camera moves. Places are in device pixels.
class Gestures {
public:
    /// Runs an action, with the context current, once the workspace has settled.
    using Defer = std::function<void(std::function<void(render::Viewer&)>)>;

    Gestures(render::Viewer& viewer, Defer whenSettled) : viewer_(&viewer), whenSettled_(std::move(whenSettled)) {}

    void press(glm::dvec2 pixel, Qt::MouseButton button, Qt::KeyboardModifiers keys);
    void move(glm::dvec2 pixel);
    void release();
    /// Takes back the first click's edit, and maximises or restores the view.
    void doubleClick(glm::dvec2 pixel);
    void wheel(glm::dvec2 pixel, double notches, Qt::KeyboardModifiers keys);
    /// Moves the slice under a pixel by whole voxels.
    void step(glm::dvec2 pixel, int slices);

    [[nodiscard]] bool isDragging() const { return static_cast<bool>(drag_); }
    /// The position under a pixel, and the value of the image there.
    [[nodiscard]] std::string readOut(glm::dvec2 pixel) const;

private:
    [[nodiscard]] Drag leftDrag(glm::dvec2 pixel, Qt::KeyboardModifiers keys);
    [[nodiscard]] Drag moving(LayerId layer, glm::dvec3 centre, glm::dvec2 grip);
    [[nodiscard]] Drag windowing();
    void pressLeft(glm::dvec2 pixel, Qt::KeyboardModifiers keys);
    /// Adds to a click what it does to the current segments or network.
    void alsoSelect(glm::dvec2 pixel, Qt::KeyboardModifiers keys);
    /// Moves the crosshair to the plane under a pixel, and the live seed with it if asked.
    void point(glm::dvec2 pixel, bool withSeed);
    /// The selected image, or else the topmost.
    [[nodiscard]] const ImageDrawing* currentImage() const;

    render::Viewer* viewer_;
    Defer whenSettled_;
    render::View view_ = render::View::Axial;
    Drag drag_;
    /// What a release does if the mouse has hardly moved.
    std::function<void()> click_;
    glm::dvec2 pressed_{0};
    glm::dvec2 last_{0};
    double spareNotches_ = 0;
    std::optional<Scene> beforePress_;
};

} // namespace voxloom::ui
