#pragma once

#include "ui/window/Exports.h"

#include <QMainWindow>

class QSplitter;

namespace voxloom::ui {

class Banner;
class BranchList;
class Document;
class LayerList;
class Panel;
class MoviePlayer;
class RegionList;
class StatusBar;

/// Lays the widgets out around the viewport, and keeps them showing its workspace.
class MainWindow : public QMainWindow {
public:
    MainWindow(render::ComputePath best, std::vector<Path> files);
    ~MainWindow() override;
    Q_DISABLE_COPY_MOVE(MainWindow)

    [[nodiscard]] Viewport& viewport() const { return *viewport_; }
    [[nodiscard]] Exports& exports() const { return *exports_; }
    [[nodiscard]] Banner& banner() const { return *banner_; }
    /// These two exist once the viewport has started.
    [[nodiscard]] Document& document() const { return *document_; }
    [[nodiscard]] MoviePlayer& player() const { return *player_; }

protected:
    void closeEvent(QCloseEvent* event) override;
    /// Makes all that happens while a button is down one step to undo.
    bool eventFilter(QObject* watched, QEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    /// Adds all that needs the workspace, which exists only once OpenGL does.
    void createPanels();

    void refresh();
    /// Selects a layer, and returns the control of one of its parameters, brought into view.
    QWidget* reveal(LayerId layer, const std::string& parameter);

    QSplitter* columns_;
    QSplitter* rows_;
    QWidget* connectome_ = nullptr;
    Banner* banner_;
    Viewport* viewport_;
    Exports* exports_;
    Document* document_ = nullptr;
    MoviePlayer* player_ = nullptr;
    bool mayClose_ = false;
    QWidget* welcome_ = nullptr;
    LayerList* layers_ = nullptr;
    Panel* panel_ = nullptr;
    RegionList* regions_ = nullptr;
    BranchList* branches_ = nullptr;
    StatusBar* status_ = nullptr;
};

} // namespace voxloom::ui
