#include "ui/Theme.h"

#include <QApplication>
#include <QFont>
#include <QHeaderView>
#include <QPalette>
#include <QStyleHints>
#include <QTableView>

#include <QSettings>

namespace voxloom::ui {

namespace {

void applyPalette(bool isLight) {
    QGuiApplication::styleHints()->setColorScheme(isLight ? Qt::ColorScheme::Light : Qt::ColorScheme::Dark);
    const auto either = [&](QRgb dark, QRgb light) { return QColor(isLight ? light : dark); };
    QPalette palette(either(0x33363d, 0xe6e8ec), either(0x222429, 0xf2f3f5));
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, either(0xd8dbe0, 0x1d2025));
        palette.setColor(QPalette::Disabled, role, either(0x666a72, 0xa3a8b0));
    }
    palette.setColor(QPalette::Base, either(0x191b1f, 0xffffff));
    palette.setColor(QPalette::Mid, either(0x50555f, 0xb4b9c2));
    palette.setColor(QPalette::ToolTipBase, palette.color(QPalette::Button));
    palette.setColor(QPalette::PlaceholderText, either(0x949aa4, 0x5f6570));
    palette.setColor(QPalette::Highlight, QColor(0x356ca8));
    palette.setColor(QPalette::Accent, either(0x4d94db, 0x2a6fb8));
    palette.setColor(QPalette::HighlightedText, Qt::white);
    // The colour of warnings.
    palette.setColor(QPalette::BrightText, either(0xe8b45a, 0x96580a));
    QApplication::setPalette(palette);
}

} // namespace

void applyTheme() {
    QApplication::setStyle("Fusion");
    QGuiApplication::setWindowIcon(QIcon(":/voxloom.png"));
    QGuiApplication::setDesktopFileName("voxloom");
    applyPalette(isThemeLight());
    QFont font = QApplication::font();
    font.setPointSizeF(std::min(font.pointSizeF(), 9.5));
    QApplication::setFont(font);
}

bool isThemeLight() {
    return QSettings("Voxloom", "Voxloom").value("light-theme").toBool();
}

void chooseTheme(bool isLight) {
    QSettings("Voxloom", "Voxloom").setValue("light-theme", isLight);
    applyPalette(isLight);
    // A style sheet reads the palette only when it is set.
    for (auto* widget : QApplication::allWidgets()) {
        if (const QString sheet = widget->styleSheet(); !sheet.isEmpty()) {
            widget->setStyleSheet({});
            widget->setStyleSheet(sheet);
        }
    }
}

void applyStyleSheet(QWidget& widget) {
    widget.setStyleSheet(R"(
        QToolBar { border: none; border-bottom: 1px solid palette(button); padding: 3px; spacing: 0; }
        QToolBar QToolButton { padding: 2px; }
        QTreeView, QTableView { border: none; }
        QTreeView::item { padding: 3px 0; }
        QCheckBox::indicator:unchecked, QTreeView::indicator:unchecked { border: 1px solid palette(mid); background: palette(base); width: 11px; height: 11px; }
        QStatusBar QLabel { padding: 0 8px; }
        QStatusBar::item { border: none; }
        #title { font-weight: bold; }
        #summary, #unit, #hint { color: palette(placeholder-text); }
        #fold { border: none; border-top: 1px solid palette(button); padding: 6px 0; text-align: left; font-weight: bold; }
        #fold:focus { color: palette(accent); }
        #banner { background: rgba(232, 170, 50, 22%); }
        #welcome { background: palette(base); }
    )");
}

void styleTable(QTableView& table) {
    applyStyleSheet(table);
    table.setSelectionBehavior(QTableView::SelectRows);
    table.setTabKeyNavigation(false);
    table.setShowGrid(false);
    table.setIconSize({10, 10});
    table.verticalHeader()->hide();
    table.verticalHeader()->setDefaultSectionSize(table.fontMetrics().height() + 6);
    table.horizontalHeader()->setSortIndicator(0, Qt::AscendingOrder);
    table.setSortingEnabled(true);
    table.hide();
}

} // namespace voxloom::ui
