#pragma once

#include "core/base/Text.h"
#include "ui/QtText.h"
#include "ui/Theme.h"
#include "ui/panel/Editors.h"

#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>
#include <QToolButton>
#include <QWheelEvent>

// What the panel's editors are built from.

namespace voxloom::ui {

/// A control that leaves the wheel to the panel, which would otherwise change values as it scrolls past them.
template <class Control>
class WheelProof : public Control {
public:
    using Control::Control;

protected:
    void wheelEvent(QWheelEvent* event) override { event->ignore(); }
};

/// A label, a control and a reset button in one row; the second row is free for a slider.
class Row : public Editor {
public:
    Row(const Parameter& parameter, Send send, QWidget* parent)
        : Editor(parent), parameter_(&parameter), send_(std::move(send)), grid_(new QGridLayout(this)),
          label_(new QLabel(this)), reset_(new QToolButton(this)) {
        setToolTip("<p>" + qt(describe(parameter)).toHtmlEscaped() + "</p>");
        grid_->setContentsMargins(0, 1, 0, 1);
        grid_->setSpacing(3);
        grid_->setColumnStretch(0, 1);
        grid_->addWidget(label_, 0, 0);
        grid_->addWidget(reset_, 0, 3);
        label_->setText(qt(parameter.label));
        reset_->setText("↺");
        reset_->setToolTip("Reset");
        reset_->setAutoRaise(true);
        name(reset_, " reset");
        connect(reset_, &QToolButton::clicked, this, [this] { sendValue({}); });
    }

    void present(const EditorState& state) override { reset_->setEnabled(state.isSet); }

protected:
    [[nodiscard]] const Parameter& parameter() const { return *parameter_; }
    [[nodiscard]] QGridLayout& grid() const { return *grid_; }
    void sendValue(const Value& value) const {
        send_([&] { return value; });
    }
    void sendResultOf(const std::function<Value()>& value) const { send_(value); }

    void name(QWidget* control, const char* suffix = "") const {
        control->setObjectName(qt(parameter_->name + suffix));
        control->setAccessibleName(qt(parameter_->label + suffix));
    }
    template <class Control>
    Control* addControl(int width) {
        auto* control = new Control(this);
        name(control);
        control->setFixedWidth(width * fontMetrics().height() / 15);
        grid_->addWidget(control, 0, 2);
        return control;
    }

private:
    const Parameter* parameter_;
    Send send_;
    QGridLayout* grid_;
    QLabel* label_;
    QToolButton* reset_;
};

inline constexpr int wideControl = 130;
inline constexpr int sphereControl = 156;

/// Any value as text; an empty box resets it.
class TextRow : public Row {
public:
    TextRow(const Parameter& row, Send send, QWidget* parent, int width = wideControl)
        : Row(row, std::move(send), parent), box_(addControl<QLineEdit>(width)), unit_(new QLabel(this)),
          usualWidth_(box_->width()) {
        unit_->setObjectName("unit");
        applyStyleSheet(*unit_);
        grid().addWidget(unit_, 0, 1);
        box_->setMaxLength(std::numeric_limits<int>::max());
        // The tooltip has the whole text.
        const bool fits = box_->fontMetrics().horizontalAdvance(qt(row.automatic) + "MM") <= width;
        const auto automatic = fits ? qt(row.automatic) : "automatic";
        box_->setPlaceholderText(row.type == ValueType::Sphere ? "click in a slice" : automatic);
        connect(box_, &QLineEdit::editingFinished, this, [this] {
            if (box_->isModified()) {
                box_->setModified(false);
                const bool single = isOneNumber();
                const auto text = box_->text().trimmed().replace(',', single ? '.' : ',').toStdString();
                sendResultOf([&] { return text.empty() ? Value{} : parseValue(parameter(), text); });
            }
        });
    }

    void present(const EditorState& state) override {
        Row::present(state);
        unit_->setText(qt(state.unit));
        const auto* number = std::get_if<double>(&state.value);
        // So long a list can be neither read nor laid out in time. It can still be reset.
        const auto* list = std::get_if<Numbers>(&state.value);
        box_->setReadOnly(list != nullptr && list->size() > 1000);
        const auto text = qt(box_->isReadOnly() ? countText(list->size() / parameter().groupSize) + " entries"
                                                : (number != nullptr && isOneNumber() ? numberText(*number, 5)
                                                                                      : valueText(state.value)));
        if (!box_->isModified() && box_->text() != text) {
            box_->setText(text);
            // A number that has lost its last digits would read as another.
            const int needed = number != nullptr ? box_->fontMetrics().horizontalAdvance(text + "M") : 0;
            box_->setFixedWidth(std::clamp(needed, usualWidth_, 3 * usualWidth_ / 2));
            box_->setCursorPosition(0);
        }
    }

private:
    [[nodiscard]] bool isOneNumber() const {
        return parameter().type == ValueType::Number || parameter().type == ValueType::Level;
    }

    QLineEdit* box_;
    QLabel* unit_;
    int usualWidth_;
};

/// Three fields for a point, or a list for places and edits; null for a parameter that holds none.
[[nodiscard]] Editor* makePlaceEditor(const Parameter& parameter, const Editor::Send& send, QWidget* parent);

} // namespace voxloom::ui
