#include "ui/panel/Editors.h"

#include "core/base/Text.h"
#include "core/pipeline/Source.h"
#include "ui/Dialogs.h"
#include "ui/QtText.h"
#include "ui/Theme.h"
#include "ui/panel/CurvePlot.h"
#include "ui/panel/Rows.h"

#include <QCheckBox>
#include <QColorDialog>
#include <QComboBox>
#include <QFormLayout>
#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QSlider>
#include <QToolButton>
#include <QWheelEvent>

#include <QAbstractItemView>
#include <cmath>
#include <numeric>
#include <utility>

namespace voxloom::ui {
namespace {

/// A range to type, or a file to choose.
class RangeOrFileRow : public TextRow {
public:
    RangeOrFileRow(const Parameter& row, Send send, QWidget* parent) : TextRow(row, std::move(send), parent) {
        auto* button = new QToolButton(this);
        button->setText("File…");
        name(button, " file");
        grid().addWidget(button, 0, 1);
        connect(button, &QToolButton::clicked, this, [this] {
            askForFile(this, qt(parameter().label), "All files (*)",
                       [this](const Path& file) { sendValue(file.string()); });
        });
    }
};

/// A box as text, over a slider for each of its faces.
class VoxelBoxRow : public TextRow {
public:
    VoxelBoxRow(const Parameter& row, Send send, QWidget* parent)
        : TextRow(row, std::move(send), parent, sphereControl) {
        auto* faces = new QFormLayout();
        grid().addLayout(faces, 1, 0, 1, 4);
        for (int face = 0; face < 6; ++face) {
            const auto label = std::string(1, "xyz"[face / 2]) + (face % 2 == 0 ? " from" : " to");
            auto* slider = sliders_.at(face) = new WheelProof<QSlider>(Qt::Horizontal, this);
            name(slider, (" " + label + " slider").c_str());
            faces->addRow(qt(label), slider);
            connect(slider, &QSlider::valueChanged, this, [this, face] { sendValue(textAfterMoving(face)); });
        }
    }

    void present(const EditorState& state) override {
        TextRow::present(state);
        const auto box = voxelBoxIn(valueText(state.value), glm::ivec3(std::numeric_limits<int>::max()));
        for (int face = 0; face < 6; ++face) {
            const QSignalBlocker blocker(sliders_.at(face));
            sliders_.at(face)->setRange(face % 2, state.extent[face / 2] - 1 + face % 2);
            sliders_.at(face)->setEnabled(state.extent[face / 2] > 1);
            sliders_.at(face)->setValue(box.at(face % 2)[face / 2]);
        }
    }

private:
    /// A face pushes the opposite one before it.
    [[nodiscard]] std::string textAfterMoving(int face) const {
        std::vector<std::string> axes;
        for (int axis = 0; axis < 3; ++axis) {
            const int from = sliders_.at(2 * axis)->value();
            const int to = sliders_.at(2 * axis + 1)->value();
            axes.push_back(std::to_string(face % 2 == 0 ? from : std::min(from, to - 1)) + ":" +
                           std::to_string(face % 2 == 0 ? std::max(to, from + 1) : to));
        }
        return join(axes, ",");
    }

    std::array<QSlider*, 6> sliders_{};
};

/// A number, or the radius of a sphere.
class SliderRow : public TextRow {
public:
    SliderRow(const Parameter& row, Send send, QWidget* parent)
        : TextRow(row, std::move(send), parent, row.type == ValueType::Sphere ? sphereControl : 72),
          slider_(new WheelProof<QSlider>(Qt::Horizontal, this)) {
        name(slider_, " slider");
        slider_->setRange(0, ticks);
        slider_->setSingleStep(ticks / 100);
        slider_->setPageStep(ticks / 10);
        grid().addWidget(slider_, 1, 0, 1, 4);
        connect(slider_, &QSlider::valueChanged, this, [this](int tick) {
            const double exact = unwarped(
                std::lerp(warped(state_.slider.low), warped(state_.slider.high), static_cast<double>(tick) / ticks));
            // A narrow range far from zero needs more digits.
            const double spans =
                parameter().logarithmic ? 0 : std::abs(exact) / (state_.slider.high - state_.slider.low);
            const int digits = 3 + static_cast<int>(std::log10(std::clamp(spans, 1.0, 1e9)) + 0.7);
            const double number =
                parameter().type == ValueType::Integer && exact < 1000 ? std::round(exact) : roundedTo(exact, digits);
            if (auto* sphere = std::get_if<Numbers>(&state_.value)) {
                sphere->back() = number;
                sendValue(*sphere);
            } else {
                sendValue(number);
            }
        });
    }

    void present(const EditorState& state) override {
        TextRow::present(state);
        state_ = state;
        const auto* sphere = std::get_if<Numbers>(&state.value);
        const auto* number = sphere != nullptr ? &sphere->back() : std::get_if<double>(&state.value);
        const double low = warped(state.slider.low);
        const double span = warped(state.slider.high) - low;
        slider_->setEnabled(span > 0 && (sphere != nullptr || parameter().type != ValueType::Sphere));
        if (!slider_->isSliderDown()) {
            const QSignalBlocker blocker(slider_);
            slider_->setValue(
                number != nullptr && span > 0
                    ? static_cast<int>(std::round(std::clamp((warped(*number) - low) / span, 0.0, 1.0) * ticks))
                    : 0);
            if (parameter().type == ValueType::Integer && !parameter().logarithmic && span > 0) {
                slider_->setSingleStep(std::max(ticks / 100, static_cast<int>(ticks / span)));
            }
        }
    }

private:
    static constexpr int ticks = 1000;
    [[nodiscard]] double warped(double value) const { return parameter().logarithmic ? std::log(value) : value; }
    [[nodiscard]] double unwarped(double value) const { return parameter().logarithmic ? std::exp(value) : value; }

    QSlider* slider_;
    EditorState state_;
};

/// A number with a menu of the ways to find it. Moving the slider makes it a plain value.
class LevelRow : public SliderRow {
public:
    LevelRow(const Parameter& row, Send send, QWidget* parent)
        : SliderRow(row, std::move(send), parent), menu_(new WheelProof<QComboBox>(this)) {
        name(menu_, " method");
        grid().addWidget(menu_, 0, 1);
        menu_->addItems({"none", "value", "otsu", "1sigma", "2sigma", "3sigma", "4sigma", "5sigma"});
        for (const auto& word : row.choices) {
            menu_->addItem(qt(word));
        }
        connect(menu_, &QComboBox::activated, this, [this] {
            sendValue(menu_->currentText() == "value" ? Value(number_) : Value(menu_->currentText().toStdString()));
        });
    }

    void present(const EditorState& state) override {
        const auto* number = std::get_if<double>(&state.value);
        const auto level = number != nullptr ? std::optional(*number) : state.level;
        number_ = level.value_or(std::midpoint(state.slider.low, state.slider.high));
        EditorState shown = state;
        shown.value = level ? Value(*level) : state.value;
        SliderRow::present(shown);
        const auto method = number != nullptr ? "value" : qt(valueText(state.value));
        if (!method.isEmpty() && menu_->findText(method) < 0) {
            menu_->addItem(method);
        }
        menu_->setCurrentText(method);
    }

private:
    QComboBox* menu_;
    double number_ = 0;
};

class CurveRow : public Row {
public:
    CurveRow(const Parameter& row, Send send, QWidget* parent)
        : Row(row, std::move(send), parent),
          plot_(new CurvePlot([this](const Numbers& curve) { sendValue(curve); }, this)) {
        name(plot_);
        grid().addWidget(plot_, 1, 0, 1, 4);
    }
    void present(const EditorState& state) override {
        Row::present(state);
        const auto* curve = std::get_if<Numbers>(&state.value);
        plot_->present(curve != nullptr ? *curve : Numbers{}, state.histogram, state.slider);
    }

private:
    CurvePlot* plot_;
};

class FlagRow : public Row {
public:
    FlagRow(const Parameter& row, Send send, QWidget* parent)
        : Row(row, std::move(send), parent), box_(addControl<QCheckBox>(20)) {
        applyStyleSheet(*box_);
        connect(box_, &QCheckBox::clicked, this, [this](bool checked) { sendValue(checked); });
    }
    void present(const EditorState& state) override {
        Row::present(state);
        box_->setChecked(state.value == Value(true));
    }

private:
    QCheckBox* box_;
};

/// A choice; or a file, which may be one of the images at hand.
class MenuRow : public Row {
public:
    MenuRow(const Parameter& row, Send send, QWidget* parent)
        : Row(row, std::move(send), parent), menu_(addControl<WheelProof<QComboBox>>(wideControl)) {
        connect(menu_, &QComboBox::activated, this, [this](int index) {
            if (std::cmp_less(index, values_.size())) {
                sendValue(values_[index].first);
                return;
            }
            menu_->setCurrentIndex(current_);
            askForFile(this, qt(parameter().label),
                       parameter().type == ValueType::Image ? imageFilter() : "All files (*)",
                       [this](const Path& file) { sendValue(file.string()); });
        });
    }

    void present(const EditorState& state) override {
        Row::present(state);
        const bool isChoice = parameter().type == ValueType::Choice;
        const auto current = valueText(state.value);
        ImageChoices values = parameter().type == ValueType::Image ? state.images : ImageChoices();
        for (const auto& choice : parameter().choices) {
            values.emplace_back(choice, choice);
        }
        const std::string unset = parameter().automatic.empty() ? "none" : "automatic";
        if (!isChoice) {
            values.emplace(values.begin(), "", unset);
        }
        if (std::ranges::count(values, current, &ImageChoices::value_type::first) == 0) {
            values.emplace_back(current, current.empty() ? unset
                                                         : (layerIn(current) ? "a layer that cannot be read"
                                                                             : Path(current).filename().string()));
        }
        if (values != values_) {
            values_ = values;
            menu_->clear();
            for (const auto& [value, label] : values_) {
                menu_->addItem(qt(label));
            }
            if (!isChoice) {
                menu_->addItem("File…");
            }
        }
        current_ =
            static_cast<int>(std::ranges::find(values_, current, &ImageChoices::value_type::first) - values_.begin());
        menu_->setCurrentIndex(current_);
    }

private:
    QComboBox* menu_;
    ImageChoices values_;
    int current_ = 0;
};

/// A number, picked by its name.
class ListedRow : public Row {
public:
    ListedRow(const Parameter& row, Send send, QWidget* parent)
        : Row(row, std::move(send), parent), menu_(addControl<WheelProof<QComboBox>>(wideControl)) {
        menu_->view()->setTextElideMode(Qt::ElideMiddle);
        connect(menu_, &QComboBox::activated, this, [this](int index) { sendValue(static_cast<double>(index)); });
    }

    void present(const EditorState& state) override {
        Row::present(state);
        if (std::exchange(names_, state.names) != state.names) {
            menu_->clear();
            for (const auto& entry : names_) {
                menu_->addItem(qt(entry));
            }
            menu_->view()->setMinimumWidth(std::min(menu_->view()->sizeHintForColumn(0), 40 * fontMetrics().height()));
        }
        const auto* number = std::get_if<double>(&state.value);
        menu_->setCurrentIndex(number != nullptr ? static_cast<int>(*number) : -1);
    }

private:
    QComboBox* menu_;
    std::vector<std::string> names_;
};

class ColourRow : public Row {
public:
    ColourRow(const Parameter& row, Send send, QWidget* parent)
        : Row(row, std::move(send), parent), button_(addControl<QPushButton>(wideControl)) {
        connect(button_, &QPushButton::clicked, this, [this] {
            auto* dialog = new QColorDialog(colour_, this);
            dialog->setAttribute(Qt::WA_DeleteOnClose);
            connect(dialog, &QColorDialog::colorSelected, this, [this](const QColor& colour) {
                sendValue(Numbers{colour.redF(), colour.greenF(), colour.blueF()});
            });
            dialog->open();
        });
    }
    void present(const EditorState& state) override {
        Row::present(state);
        const auto* numbers = std::get_if<Numbers>(&state.value);
        if (const auto colour = numbers != nullptr ? colourOf(*numbers) : colour_; colour != colour_) {
            colour_ = colour;
            button_->setStyleSheet("QPushButton#" + button_->objectName() +
                                   " { border: none; min-height: 18px; background: " + colour.name() + "; }");
        }
    }

private:
    QPushButton* button_;
    QColor colour_;
};

} // namespace

QColor colourOf(const Numbers& numbers) {
    return QColor::fromRgbF(static_cast<float>(numbers.at(0)), static_cast<float>(numbers.at(1)),
                            static_cast<float>(numbers.at(2)));
}

Editor* makeEditor(const Parameter& parameter, const Editor::Send& send, QWidget* parent) {
    if (parameter.isListed) {
        return new ListedRow(parameter, send, parent);
    }
    if (auto* editor = makePlaceEditor(parameter, send, parent)) {
        return editor;
    }
    switch (parameter.type) {
    case ValueType::Flag: return new FlagRow(parameter, send, parent);
    case ValueType::Integer:
    case ValueType::Number:
    case ValueType::Sphere: return new SliderRow(parameter, send, parent);
    case ValueType::Choice:
    case ValueType::File:
    case ValueType::Image: return new MenuRow(parameter, send, parent);
    case ValueType::RangeOrFile: return new RangeOrFileRow(parameter, send, parent);
    case ValueType::VoxelBox: return new VoxelBoxRow(parameter, send, parent);
    case ValueType::Level: return new LevelRow(parameter, send, parent);
    case ValueType::Curve: return new CurveRow(parameter, send, parent);
    case ValueType::Colour: return new ColourRow(parameter, send, parent);
    default: return new TextRow(parameter, send, parent);
    }
}

} // namespace voxloom::ui
