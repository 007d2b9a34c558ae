#pragma once

#include "core/base/Parameters.h"

#include <QWidget>

#include <functional>

namespace voxloom::ui {

/// Values for a parameter of the type Image, each with its name in the menu.
using ImageChoices = std::vector<std::pair<std::string, std::string>>;

/// What an editor shows beside its parameter's description.
struct EditorState {
    /// As it is in force, whether set or decided by the data.
    Value value;
    bool isSet = false;
    Range slider;
    std::string unit;
    ImageChoices images;
    /// The number that a Level came to.
    std::optional<double> level;
    /// What a Curve is drawn over, from one end of the slider's range to the other.
    std::vector<double> histogram;
    /// The shape of the image that a VoxelBox is of.
    glm::ivec3 extent{0};
    /// Those that a listed parameter picks from.
    std::vector<std::string> names;
};

/// One parameter's controls. Those that a test or a screen reader needs are named after the parameter.
class Editor : public QWidget {
public:
    /// Gets a function that gives the value, and that may throw InputError.
    using Send = std::function<void(const std::function<Value()>&)>;

    using QWidget::QWidget;
    virtual void present(const EditorState& state) = 0;

    /// Takes the crosshair to a place that the value names.
    std::function<void(glm::dvec3)> goTo;
};

[[nodiscard]] QColor colourOf(const Numbers& numbers);
[[nodiscard]] Editor* makeEditor(const Parameter& parameter, const Editor::Send& send, QWidget* parent);

} // namespace voxloom::ui
