#pragma once

#include "core/project/Project.h"
#include "ui/Background.h"
#include "ui/views/Viewport.h"

#include <QLockFile>

namespace voxloom::ui {

class Banner;

/// The project that a window's work belongs to: opening, saving, and an autosave that outlives a crash.
class Document : public QObject {
    Q_OBJECT

public:
    /// The viewport must have started.
    Document(QWidget& window, Viewport& viewport, Banner& banner);
    ~Document() override;
    Q_DISABLE_COPY_MOVE(Document)

    /// Empty until it has been saved.
    [[nodiscard]] const Path& file() const { return file_; }
    [[nodiscard]] bool isModified() const;
    [[nodiscard]] static std::vector<Path> recentFiles();

    /// A project takes the place of the work; any other file joins it.
    void open(std::vector<Path> files);
    /// Asks where, if it has no file yet; and whether, if something else has changed its file since.
    void save(const std::function<void()>& then = {});
    void saveAs(const std::function<void()>& then = {});
    void saveTo(const Path& file, const std::function<void()>& then = {});
    /// Goes on once every export is written, and unsaved work has been saved or given up.
    void afterAsking(const std::function<void()>& then);
    /// Gives up what waits for the exports, as one has failed.
    void stopWaiting();
    void clear();
    /// Puts a file in the place of a missing input.
    void locate(const Path& missing, const Path& found);

    /// Whether an export, or the results that a project is to hold, are yet to be written.
    [[nodiscard]] bool isWriting() const { return isExporting() || awaitedResults_ > 0; }

    /// While a movie's frames pass through the scene.
    bool isAutosavePaused = false;
    std::function<bool()> isExporting = [] { return false; };

signals:
    void saved(const QString& file);

private:
    [[nodiscard]] Workspace& workspace() const { return viewport_->viewer()->workspace(); }
    [[nodiscard]] Project project() const;
    /// `make` runs in the background. A write that is not the last of its save is not announced.
    void write(const Path& file, std::function<Project()> make, std::uint64_t changes, bool isLast,
               const std::function<void()>& then);
    void load(const Path& file, bool isRecovery, const std::vector<std::string>& allowed = {});
    void askAboutAddresses(const std::vector<std::string>& addresses, const std::function<void()>& then);
    void take(const Project& project);
    void askAboutConflict(const std::function<void()>& then);
    void askToSave(const std::function<void()>& then);
    void setFile(const Path& file, std::string contents);
    void checkInputs();
    void autosave();
    void offerRecovery();

    QWidget* window_;
    Viewport* viewport_;
    Banner* banner_;
    Path file_;
    /// What the file held when this window last read or wrote it.
    std::string contents_;
    int savesUnderWay_ = 0;
    int awaitedResults_ = 0;
    /// Counts the saves and the projects that were opened, so that a late write never undoes a later one.
    int round_ = 0;
    /// Counts the projects that the window has held, so that a save which ends late lends its file to no other.
    int projectNumber_ = 0;
    std::function<void()> afterExports_;
    QTimer exportTimer_;
    std::map<Path, std::string> checksums_;
    /// The workspace's counts of changes, when it was last saved in each way.
    std::optional<std::uint64_t> savedAt_ = 0;
    std::uint64_t autosavedAt_ = 0;
    Path autosaveFile_;
    /// Tells other windows that the autosave's owner lives.
    QLockFile lock_;
    QTimer autosaveTimer_;
    std::unique_ptr<Background> background_;
};

} // namespace voxloom::ui
