#include "ui/window/actions/Help.h"

#include "core/base/Version.h"
#include "ui/views/Keys.h"

#include <QDialog>
#include <QMainWindow>
#include <QMenuBar>
#include <QMessageBox>
#include <QTextBrowser>
#include <QVBoxLayout>

namespace voxloom::ui {
namespace {

constexpr const char* mouseHelp = R"(<h3>The mouse</h3><table cellspacing='4'>
<tr><th></th><th align='left'>In a slice</th><th align='left'>In 3D</th></tr>
<tr><td><b>Click</b></td><td>Place a seed, or select a segment or a branch</td><td>The same; the seed goes on a plane</td></tr>
<tr><td><b>Drag</b></td><td>Move the seed or a region</td><td>The same, or turn the view</td></tr>
<tr><td><b>Ctrl+click</b></td><td>Move only the crosshair, or select one more segment</td><td>The same</td></tr>
<tr><td><b>Right drag</b></td><td>Window and level</td><td>Zoom</td></tr>
<tr><td><b>Middle or Shift+drag</b></td><td>Pan</td><td>Pan</td></tr>
<tr><td><b>Wheel</b></td><td>Next slice; with Ctrl, zoom</td><td>Zoom</td></tr>
<tr><td><b>Double click</b></td><td>Maximise or restore</td><td>The same</td></tr></table>)";

QString rowOf(const QString& keys, const QString& meaning) {
    return "<tr><td><b>" + keys.toHtmlEscaped() + "</b></td><td>" + meaning.toHtmlEscaped() + "</td></tr>";
}

QString tableOf(const QString& title, const QString& rows) {
    return rows.isEmpty() ? "" : "<h3>" + title + "</h3><table cellspacing='4'>" + rows + "</table>";
}

QString shortcutsOf(const QMainWindow& window) {
    QString inViews;
    for (const auto& [keys, meaning] : Keys::help()) {
        inViews += rowOf(keys, meaning);
    }
    std::array<QString, 2> columns;
    const auto menus = window.menuBar()->actions();
    for (int number = 0; number < menus.size(); ++number) {
        QString rows;
        for (const auto* action : QMenu::menuInAction(menus[number])->actions()) {
            if (!action->shortcut().isEmpty()) {
                rows += rowOf(action->shortcut().toString(QKeySequence::NativeText), action->text());
            }
        }
        columns.at(2 * number < menus.size() ? 0 : 1) += tableOf(menus[number]->text().remove('&'), rows);
    }
    return "<p>Tab goes from control to control, and Alt with an underlined letter opens a menu.</p>" +
           tableOf("Keys in the views", inViews) +
           tableOf("In a list of seeds or edits", rowOf("Ctrl+Del", "Remove this entry")) + mouseHelp +
           "<table width='100%'><tr><td>" + columns[0] + "</td><td>" + columns[1] + "</td></tr></table>";
}

void showShortcuts(QMainWindow& window) {
    auto* dialog = new QDialog(&window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Keyboard and mouse");
    auto* page = new QTextBrowser(dialog);
    page->setObjectName("shortcuts");
    page->document()->setDefaultStyleSheet("td { padding-right: 14px; }");
    page->setHtml(shortcutsOf(window));
    (new QVBoxLayout(dialog))->addWidget(page);
    const int line = window.fontMetrics().height();
    dialog->resize(QSize(60 * line, 58 * line).boundedTo(window.size()));
    dialog->show();
}

void showAbout(QMainWindow& window) {
    auto* box =
        new QMessageBox(QMessageBox::NoIcon, "About Voxloom",
                        QString("Voxloom ") + version +
                            "\nLive tractography, segmentation, tracing and reconstruction on the GPU.\n\nUnder "
                            "the MIT licence. NOTICES.md lists the libraries that it uses, Qt among them.",
                        QMessageBox::Close, &window);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setIconPixmap(window.windowIcon().pixmap(64));
    box->setModal(false);
    box->show();
}

} // namespace

void addHelpActions(QMainWindow& window, QMenu& menu) {
    menu.addAction("Keyboard and mouse", Qt::Key_F1, &window, [&window] { showShortcuts(window); });
    menu.addAction("About Voxloom", &window, [&window] { showAbout(window); });
    for (auto* action : menu.actions()) {
        action->setObjectName(action->text());
    }
}

} // namespace voxloom::ui
