#pragma once

#include "core/data/Bundles.h"

#include <QWidget>

namespace voxloom::ui {

/// The mean of a map along a bundle, in a band of one standard deviation.
class ProfilePlot : public QWidget {
public:
    explicit ProfilePlot(QWidget* parent);
    void plot(const QString& title, std::vector<Spread> along, const std::array<std::string, 2>& ends = {});

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QString title_;
    std::array<std::string, 2> ends_;
    std::vector<Spread> along_;
};

} // namespace voxloom::ui
