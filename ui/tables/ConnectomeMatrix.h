#pragma once

#include "core/data/Connectome.h"

#include <QImage>
#include <QWidget>

#include <memory>

namespace voxloom::ui {

/// A connectome as a square of coloured cells, with its scale. The mouse or the arrow keys point at a cell, and a click
/// or Return chooses it.
class ConnectomeMatrix : public QWidget {
    Q_OBJECT

public:
    explicit ConnectomeMatrix(QWidget* parent);

    /// `chosen` has the labels of the cell that is marked, or none.
    void present(const std::shared_ptr<const Connectome>& connectome, const std::vector<double>& chosen);
    /// The middle of the cell of two regions, counted from 0.
    [[nodiscard]] QPoint placeOf(QPoint cell) const;

signals:
    void chosen(double firstLabel, double secondLabel);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    [[nodiscard]] QRectF square() const;
    [[nodiscard]] QRectF areaOf(QPoint cell) const;
    [[nodiscard]] bool isLogarithmic() const { return connectome_->measure <= EdgeMeasure::Weights; }
    [[nodiscard]] QStringList wordsFor(QPoint cell) const;
    void pointAt(std::optional<QPoint> cell);
    void choosePointed();
    void colourCells();
    void paintScale(QPainter& painter) const;

    std::shared_ptr<const Connectome> connectome_;
    /// A pixel for each cell.
    QImage cells_;
    double lowest_ = 0;
    double highest_ = 0;
    std::optional<QPoint> pointed_;
    std::optional<QPoint> chosen_;
};

} // namespace voxloom::ui
