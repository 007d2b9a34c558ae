#pragma once

#include "ui/views/Gestures.h"

#include <QKeyCombination>

namespace voxloom::ui {

/// Does with keys what the mouse does in the views. The crosshair stands in for the pointer.
class Keys {
public:
    Keys(render::Viewer& viewer, Gestures& gestures) : viewer_(&viewer), gestures_(&gestures) {}

    /// The keys act on the view that the mouse was last in, until a number chooses another.
    void follow(glm::dvec2 pixel);
    /// Returns whether the key is one of those in `help`.
    bool press(QKeyCombination combination);
    /// Ends a drag.
    void endDrag();
    /// The view that the keys act on, and what is under the crosshair.
    [[nodiscard]] std::string readOut() const;

    /// Each key, with what it does.
    [[nodiscard]] static std::vector<std::pair<const char*, const char*>> help();

private:
    [[nodiscard]] glm::dvec2 crosshair() const;
    void choose(render::View view);
    void arrow(glm::dvec2 way, Qt::KeyboardModifiers modifiers);

    render::Viewer* viewer_;
    Gestures* gestures_;
    render::View view_ = render::View::Axial;
    bool isHolding_ = false;
};

} // namespace voxloom::ui
