#pragma once

#include "core/data/Bundles.h"

#include <QWidget>

namespace voxloom::ui {

/// Means at even distances, in a band of one standard deviation.
class ProfilePlot : public QWidget {
public:
    explicit ProfilePlot(QWidget* parent, QString whenEmpty = "A profile needs lines, and a map under them.");
    /// The title is its accessible description too.
    void plot(const QString& title, std::vector<Spread> along, const std::array<std::string, 2>& ends = {},
              const std::string& middle = "50%");

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QString whenEmpty_;
    QString title_;
    QString middle_;
    std::array<std::string, 2> ends_;
    std::vector<Spread> along_;
};

} // namespace voxloom::ui
