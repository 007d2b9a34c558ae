#pragma once

#include "ui/Exports.h"

class QMainWindow;
class QMenu;

namespace voxloom::ui {

class RegionList;

/// Gives a window its menus and its tool bars. Each action is named by its text.
void addActions(QMainWindow& window, Viewport& viewport, Exports& exports, QWidget& statistics, RegionList& regions);
/// The part of those that is for segments.
void addSegmentActions(QMainWindow& window, Viewport& viewport, Exports& exports, QMenu& menu, RegionList& list);

} // namespace voxloom::ui
