#pragma once

class QTableView;
class QWidget;

namespace voxloom::ui {

/// The quiet look, dark unless the user has chosen the light one.
void applyTheme();
[[nodiscard]] bool isThemeLight();
/// For this window and later ones.
void chooseTheme(bool isLight);
/// Gives a widget and its children the theme's style sheet. Keep combo boxes out from under it: Qt's caches grow with
/// every one that is made there.
void applyStyleSheet(QWidget& widget);
/// Whole rows are selected, sorted by the first column at first. It is hidden until it has something to show.
void styleTable(QTableView& table);

} // namespace voxloom::ui
