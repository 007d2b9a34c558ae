#pragma once

#include "core/data/Colours.h"
#include "ui/views/Viewport.h"

#include <QTableView>

namespace voxloom::ui {

class BranchModel;

/// The table of the current network's branches, under a row of totals. Choosing a row selects its branch and takes the
/// slices there. Its parent shows only while there is a network.
class BranchList : public QTableView {
public:
    BranchList(Viewport& viewport, QWidget* parent);

protected:
    void selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) override;

private:
    void follow();

    Workspace* workspace_;
    BranchModel* model_;
    bool following_ = false;
};

} // namespace voxloom::ui
