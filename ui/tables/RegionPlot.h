#pragma once

#include "core/data/RegionFilter.h"
#include "ui/views/Viewport.h"

class QComboBox;
class QPushButton;

namespace voxloom::ui {

/// A histogram of one column of measured labels, or a scatter plot of two. A click selects regions, and a drag keeps
/// only those within it.
class RegionPlot : public QWidget {
public:
    RegionPlot(Viewport& viewport, QWidget* parent);

    /// It hides itself for a table with no measures.
    void assign(LayerId layer, const LabelTable& table);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    [[nodiscard]] const Layer* layer() const;
    [[nodiscard]] QRectF area() const;
    [[nodiscard]] bool isHistogram() const;
    [[nodiscard]] QPointF pixelOf(glm::dvec2 values) const;
    [[nodiscard]] glm::dvec2 valuesAt(QPointF pixel) const;
    [[nodiscard]] int binOf(double value) const;
    [[nodiscard]] std::vector<bool> keptRows() const;
    void choose();
    void follow();
    void edit(const std::function<void(Layer&)>& change);
    void paintAxes(QPainter& painter) const;

    Viewport* viewport_;
    QComboBox* across_;
    QComboBox* up_;
    QPushButton* colouring_;
    QPushButton* clearing_;
    LayerId layer_ = 0;
    /// Its rows are those that were kept, in their order, and then the others.
    LabelTable table_;
    std::vector<glm::dvec2> points_;
    glm::dvec2 low_{0};
    glm::dvec2 high_{1};
    int bins_ = 1;
    QPointF pressed_;
    std::optional<QPointF> dragged_;
};

} // namespace voxloom::ui
