#pragma once

#include "core/scene/Drawing.h"

#include <QWidget>

namespace voxloom::ui {

/// The two patches that won at a node, each beside its template.
class PatchView : public QWidget {
public:
    explicit PatchView(QWidget* parent);
    void present(const LayerStatus& status);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    std::shared_ptr<const NetworkOutcome> outcome_;
    QString unit_;
};

} // namespace voxloom::ui
