#pragma once

#include "ui/views/Viewport.h"

#include <QTableView>

namespace voxloom::ui {

class RegionModel;
class RegionPlot;

/// The table of the current segments. Choosing a row selects its region and takes the slices there, and a name is
/// typed into its cell. It is measured once a change has come to rest. Its parent is a pane, in which it puts a plot
/// beside itself.
class RegionList : public QTableView {
public:
    RegionList(Viewport& viewport, QWidget* parent);
    /// Whether it shows at all, while there are segments.
    void setWanted(bool wanted);

protected:
    void selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) override;

private:
    void follow();
    void measureAtRest();
    void showSelection();
    [[nodiscard]] std::vector<int> selectedRows() const;
    void widenForNumbers();

    Viewport* viewport_;
    RegionModel* model_;
    RegionPlot* plot_;
    QTimer restTimer_;
    bool wanted_ = true;
    /// All that the rows depend on.
    struct Subject {
        LayerId layer = 0;
        std::string key;
        Value hidden;
        Value isolated;
        Value colouring;
        bool operator==(const Subject&) const = default;
    };
    [[nodiscard]] Subject subject() const;
    Subject measured_;
    /// The regions whose rows are selected.
    std::optional<std::vector<std::uint32_t>> shown_;
    /// Whether the rows are those of the scene as it is.
    bool current_ = false;
};

} // namespace voxloom::ui
