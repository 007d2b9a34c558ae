#pragma once

#include "core/scene/Workspace.h"
#include "ui/panel/Editors.h"

#include <QScrollArea>

class QLabel;
class QPushButton;

namespace voxloom::ui {

class PatchView;
class ProfilePlot;

/// The selected layer's parameters, generated from its tables, and what it has come to.
class Panel : public QScrollArea {
    Q_OBJECT

public:
    Panel(Workspace& workspace, QWidget* parent);
    void refresh();
    /// Unfolds and scrolls to a parameter of the selected layer's recipe, and returns its control.
    QWidget* reveal(const std::string& parameter);

signals:
    void refused(const QString& message);

private:
    enum class Target : std::uint8_t { Recipe, Appearance, View, Film };
    struct Row {
        const Parameter* parameter;
        Target target;
        Editor* editor;
    };
    struct Fold {
        QWidget* whole;
        QWidget* content;
        QPushButton* button = nullptr;
    };

    void rebuild(const Layer* layer);
    void addRows(Target target, ParameterTable table, QWidget& page);
    [[nodiscard]] Fold makeFold(const std::string& title, QWidget& page);
    /// Those of the panel's layer, or of the scene.
    template <class AnyScene>
    [[nodiscard]] auto& valuesOf(AnyScene& scene, Target target) const;
    void send(const Row& row, const std::function<Value()>& value);
    void present(const Row& row, const Layer& layer, const Parameters& view, const ImageChoices& images);
    [[nodiscard]] ImageChoices imagesAtHand() const;

    Workspace* workspace_;
    /// The layer that the editors were made for.
    LayerId layer_ = -1;
    QLabel* title_ = nullptr;
    QLabel* summary_ = nullptr;
    PatchView* patches_ = nullptr;
    ProfilePlot* residuals_ = nullptr;
    std::vector<Row> rows_;
    std::map<std::string, Fold> folds_;
    std::set<std::string> unfolded_;
};

/// The counts, reasons and notes of a layer, as rich text.
[[nodiscard]] QString summaryOf(const Layer& layer, const LayerStatus& status);

} // namespace voxloom::ui
