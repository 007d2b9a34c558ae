#include "ui/views/Keys.h"

#include "ui/views/ViewTools.h"

namespace voxloom::ui {

using render::View;

std::vector<std::pair<const char*, const char*>> Keys::help() {
    return {{"1, 2, 3, 4", "Act on the axial, coronal, sagittal or 3D view"},
            {"Arrows", "Move the crosshair by a voxel, or with Shift by ten; in 3D, turn the view"},
            {"Ctrl+Arrows", "Pan"},
            {"PgUp, PgDown", "Next slice, or with Shift ten slices on"},
            {"Enter, Ctrl+Enter", "Click, or Ctrl+click, at the crosshair"},
            {"Space", "Start or end a drag at the crosshair, which the arrows make"},
            {"+, -", "Zoom"},
            {"F", "Maximise or restore the view"}};
}

void Keys::follow(glm::dvec2 pixel) {
    endDrag();
    view_ = viewer_->cameras().viewAt(pixel);
}

glm::dvec2 Keys::crosshair() const {
    const auto projection = viewer_->cameras().projection(view_);
    const auto& [corner, size] = projection.area;
    return glm::clamp(glm::dvec2(projection.toPixel(viewer_->workspace().scene().cursor)), glm::dvec2(corner),
                      glm::dvec2(corner + glm::max(size - 1, 0)));
}

void Keys::endDrag() {
    if (std::exchange(isHolding_, false)) {
        gestures_->release();
        viewer_->workspace().endGesture();
    }
}

void Keys::choose(View view) {
    endDrag();
    viewer_->cameras().reveal(view);
    view_ = view;
}

void Keys::arrow(glm::dvec2 way, Qt::KeyboardModifiers modifiers) {
    constexpr double pixelsInStep = 10;
    const double steps = modifiers.testFlag(Qt::ShiftModifier) ? 10 : 1;
    auto& cameras = viewer_->cameras();
    const DrawList& drawList = viewer_->drawList();
    if (modifiers.testFlag(Qt::ControlModifier)) {
        cameras.pan(view_, steps * pixelsInStep * way);
    } else if (view_ == View::Space) {
        cameras.orbit(steps * pixelsInStep * way);
    } else if (drawList.grid) {
        const auto projection = cameras.projection(view_);
        const glm::dvec3 along = glm::normalize(projection.toWorld({way, 0}) - projection.toWorld({0, 0, 0}));
        const glm::dvec3 step = steps * along * glm::length(along * CanonicalGrid(*drawList.grid).grid.spacing());
        viewer_->workspace().edit(
            [&](Scene& scene) { scene.cursor = cursorWithin(drawList.bounds, scene.cursor + step); });
        if (isHolding_) {
            gestures_->move(crosshair());
        }
    }
}

bool Keys::press(QKeyCombination combination) {
    const auto modifiers = combination.keyboardModifiers();
    const int slices = modifiers.testFlag(Qt::ShiftModifier) ? 10 : 1;
    if (auto& cameras = viewer_->cameras(); cameras.isHidden(view_)) {
        view_ = cameras.viewAt({0, 0});
    }
    switch (combination.key()) {
    case Qt::Key_1: choose(View::Axial); break;
    case Qt::Key_2: choose(View::Coronal); break;
    case Qt::Key_3: choose(View::Sagittal); break;
    case Qt::Key_4: choose(View::Space); break;
    case Qt::Key_Left: arrow({-1, 0}, modifiers); break;
    case Qt::Key_Right: arrow({1, 0}, modifiers); break;
    case Qt::Key_Up: arrow({0, -1}, modifiers); break;
    case Qt::Key_Down: arrow({0, 1}, modifiers); break;
    case Qt::Key_PageUp: gestures_->step(crosshair(), slices); break;
    case Qt::Key_PageDown: gestures_->step(crosshair(), -slices); break;
    case Qt::Key_Plus:
    case Qt::Key_Equal: gestures_->wheel(crosshair(), 1, Qt::ControlModifier); break;
    case Qt::Key_Minus: gestures_->wheel(crosshair(), -1, Qt::ControlModifier); break;
    case Qt::Key_F: viewer_->cameras().toggleMaximised(view_); break;
    case Qt::Key_Return:
    case Qt::Key_Enter:
        endDrag();
        gestures_->press(crosshair(), Qt::LeftButton, modifiers & Qt::ControlModifier);
        gestures_->release();
        break;
    case Qt::Key_Space:
        if (isHolding_) {
            endDrag();
        } else {
            viewer_->workspace().beginGesture();
            gestures_->press(crosshair(), Qt::LeftButton, {});
            isHolding_ = true;
        }
        break;
    default: return false;
    }
    return true;
}

std::string Keys::readOut() const {
    return render::nameOf(view_, viewer_->drawList().isAnatomy()) +
           std::string(isHolding_ ? ", dragging     " : "     ") + gestures_->readOut(crosshair());
}

} // namespace voxloom::ui
