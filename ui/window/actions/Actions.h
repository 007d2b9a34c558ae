#pragma once

#include "ui/window/Exports.h"

class QMainWindow;
class QMenu;
class QToolBar;

namespace voxloom::ui {

class Document;
class MoviePlayer;
class RegionList;
class TimelineBar;

/// What a window's actions work with.
struct Helpers {
    Exports& exports;
    Document& document;
    MoviePlayer& player;
    QWidget& statistics;
    RegionList& regions;
    TimelineBar& timeline;
    QWidget& measurements;
};

/// Gives a window its menus and its tool bars. Each action is named by its text.
void addActions(QMainWindow& window, Viewport& viewport, const Helpers& helpers);
void addViewActions(QMainWindow& window, Viewport& viewport, const Helpers& helpers, QMenu& menu, QToolBar& bar);
void addFilmActions(QMainWindow& window, Viewport& viewport, const Helpers& helpers, QMenu& menu);
// The parts of those that are for one engine.

/// Returns their bar.
QToolBar* addTractActions(QMainWindow& window, Viewport& viewport, Exports& exports, QMenu& menu);
void addClassifierActions(QMainWindow& window, Viewport& viewport, Exports& exports, QMenu& menu);
void addCorrectionActions(QMainWindow& window, Viewport& viewport, Exports& exports, QMenu& menu);
void addSegmentActions(QMainWindow& window, Viewport& viewport, Exports& exports, QMenu& menu, RegionList& list);
void addReconstructionActions(QMainWindow& window, Viewport& viewport, Exports& exports, QMenu& menu);
void addNetworkActions(QMainWindow& window, Viewport& viewport, Exports& exports, QMenu& menu);

} // namespace voxloom::ui
