#include "ui/Theme.h"

#include <QApplication>
#include <QFont>
#include <QHeaderView>
#include <QPalette>
#include <QStyleHints>
#include <QSurfaceFormat>
#include <QTableView>

#include <filesystem>

namespace voxloom::ui {

namespace {

/// Libraries that were installed with the program still look for their data where they were built.
void findBundle() {
    std::error_code error;
    const auto bundle = std::filesystem::read_symlink("/proc/self/exe", error).parent_path() / "../lib/voxloom";
    if (!std::filesystem::exists(bundle, error)) {
        return;
    }
    qputenv("QT_PLUGIN_PATH", (bundle / "qt6/plugins").c_str());
    for (const auto& [variable, path] : {std::pair{"FONTCONFIG_PATH", "/etc/fonts"},
                                         {"XKB_CONFIG_ROOT", "/usr/share/X11/xkb"},
                                         {"XLOCALEDIR", "/usr/share/X11/locale"}}) {
        qputenv(variable, qEnvironmentVariable(variable, path).toUtf8());
    }
}

} // namespace

void prepareQt() {
    findBundle();
    // CUDA shares objects with a GLX context; under Wayland that goes through XWayland.
    if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM") && !qEnvironmentVariableIsEmpty("DISPLAY")) {
        qputenv("QT_QPA_PLATFORM", "xcb");
    }
    QSurfaceFormat format;
    format.setRenderableType(QSurfaceFormat::OpenGL);
    format.setVersion(4, 5);
    format.setProfile(QSurfaceFormat::CoreProfile);
    QSurfaceFormat::setDefaultFormat(format);
    QCoreApplication::setApplicationName("Voxloom");
}

void applyTheme() {
    QApplication::setStyle("Fusion");
    QGuiApplication::setWindowIcon(QIcon(":/voxloom.png"));
    QGuiApplication::setDesktopFileName("voxloom");
    QGuiApplication::styleHints()->setColorScheme(Qt::ColorScheme::Dark);
    QPalette palette(QColor(0x33, 0x36, 0x3d), QColor(0x22, 0x24, 0x29));
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, QColor(0xd8, 0xdb, 0xe0));
        palette.setColor(QPalette::Disabled, role, QColor(0x66, 0x6a, 0x72));
    }
    palette.setColor(QPalette::Base, QColor(0x19, 0x1b, 0x1f));
    palette.setColor(QPalette::ToolTipBase, QColor(0x33, 0x36, 0x3d));
    palette.setColor(QPalette::PlaceholderText, QColor(0x86, 0x8b, 0x94));
    palette.setColor(QPalette::Highlight, QColor(0x35, 0x6c, 0xa8));
    palette.setColor(QPalette::Accent, QColor(0x4d, 0x94, 0xdb));
    palette.setColor(QPalette::HighlightedText, Qt::white);
    QApplication::setPalette(palette);
    QFont font = QApplication::font();
    font.setPointSizeF(std::min(font.pointSizeF(), 9.5));
    QApplication::setFont(font);
}

void applyStyleSheet(QWidget& widget) {
    widget.setStyleSheet(R"(
        QToolBar { border: none; border-bottom: 1px solid #2c2f35; padding: 3px; spacing: 2px; }
        QToolBar QToolButton { padding: 4px 8px; }
        QTreeView, QTableView { border: none; }
        QTreeView::item { padding: 3px 0; }
        QCheckBox::indicator:unchecked, QTreeView::indicator:unchecked { border: 1px solid #5a5f69; background: #191b1f; width: 11px; height: 11px; }
        QStatusBar QLabel { padding: 0 8px; }
        QStatusBar::item { border: none; }
        #title { font-weight: bold; }
        #summary, #unit { color: #9aa0aa; }
        #fold { border: none; border-top: 1px solid #33363d; padding: 6px 0; text-align: left; font-weight: bold; }
        #fold:focus { color: #4d94db; }
        #banner { background: #4a3a1c; }
        #welcome { background: #15171a; }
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
