#include "ui/Document.h"

#include "core/project/Inputs.h"
#include "ui/Banner.h"
#include "ui/Dialogs.h"
#include "ui/QtText.h"
#include "ui/RawDialog.h"

#include <QDir>
#include <QMessageBox>
#include <QSettings>
#include <QStandardPaths>
#include <QUuid>

namespace voxloom::ui {
namespace {

QDir autosaveFolder() {
    return {QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation) + "/autosaves"};
}

QString lockNameOf(const Path& autosave) {
    return qt(autosave.string() + ".lock");
}

void remember(const Path& file) {
    auto files = Document::recentFiles();
    const QString name = qt(absolutePathOf(file).string());
    files.removeAll(name);
    files.prepend(name);
    QSettings("Voxloom", "Voxloom").setValue("recent", files.mid(0, 12));
}

void discard(const Path& autosave) {
    std::error_code ignored;
    std::filesystem::remove(autosave, ignored);
}

} // namespace

Document::Document(QWidget& window, Viewport& viewport, Banner& banner)
    : QObject(&window), window_(&window), viewport_(&viewport), banner_(&banner),
      autosaveFile_(autosaveFolder().filePath(QUuid::createUuid().toString(QUuid::Id128) + ".voxloom").toStdString()),
      lock_(lockNameOf(autosaveFile_)), background_(std::make_unique<Background>(nullptr)) {
    connect(background_.get(), &Background::failed, this, [this](const QString& message) { banner_->post(message); });
    offerRecovery();
    QDir().mkpath(autosaveFolder().path());
    lock_.tryLock();
    connect(&autosaveTimer_, &QTimer::timeout, this, &Document::autosave);
    autosaveTimer_.start(5000);
}

Document::~Document() {
    background_.reset();
    discard(autosaveFile_);
}

bool Document::isModified() const {
    return savedAt_ != workspace().changeCount() && !workspace().scene().layers.empty();
}

QStringList Document::recentFiles() {
    return QSettings("Voxloom", "Voxloom").value("recent").toStringList();
}

Project Document::project() const {
    return {workspace().scene(), viewport_->studio()->rig(), checksums_};
}

void Document::open(std::vector<Path> files) {
    for (const auto& file : files) {
        if (std::error_code error; std::filesystem::exists(file, error)) {
            remember(file);
        }
    }
    const auto found = std::ranges::find_if(files, isProjectFile);
    if (found == files.end()) {
        openFiles(window_, workspace(), std::move(files));
        return;
    }
    if (files.size() > 1) {
        banner_->post(qt("A project is opened by itself, so only " + found->string() + " is."));
    }
    afterAsking([this, file = *found] { load(file, false); });
}

void Document::load(const Path& file, bool isRecovery) {
    // Looking for inputs that have moved may read them.
    background_->run([this, file, isRecovery] {
        std::ignore = readProject(file);
        return [this, file, isRecovery] {
            try {
                const Project read = readProject(file, workspace().scene());
                take(read);
                file_ = isRecovery ? read.original : file;
            } catch (const InputError& error) {
                banner_->post(error.what());
                return;
            }
            if (std::error_code ignored; isRecovery) {
                savedAt_.reset();
                std::filesystem::copy_file(file, autosaveFile_, std::filesystem::copy_options::overwrite_existing,
                                           ignored);
                discard(file);
            }
        };
    });
}

void Document::take(const Project& project) {
    workspace().replace(project.scene);
    viewport_->studio()->resetCameras();
    if (project.rig) {
        viewport_->studio()->holdCameras(*project.rig);
    }
    checksums_ = project.checksums;
    savedAt_ = autosavedAt_ = workspace().changeCount();
    discard(autosaveFile_);
    checkInputs();
}

void Document::clear() {
    take({});
    file_.clear();
}

void Document::checkInputs() {
    background_->run([this, now = Project{workspace().scene(), {}, checksums_}] {
        return [this, problems = problemsOf(now)] {
            for (const auto& [file, isMissing, text] : problems) {
                const auto ask = [this, missing = file] {
                    const auto title = qt("Locate " + missing.filename().string());
                    if (missing.has_extension()) {
                        askForFile(window_, title, "All files (*)",
                                   [this, missing](const Path& found) { locate(missing, found); });
                    } else {
                        askForFolder(window_, title,
                                     [this, missing](const auto& found) { locate(missing, found.front()); });
                    }
                };
                // After the layers have said that they cannot read it, so that this shows on top.
                viewport_->whenSettled([this, words = qt(text), fix = isMissing ? std::function<void()>(ask) : nullptr](
                                           render::Studio& /*studio*/) {
                    QMetaObject::invokeMethod(
                        this, [this, words, fix] { banner_->post(words, fix, "Locate…"); }, Qt::QueuedConnection);
                });
            }
        };
    });
}

void Document::locate(const Path& missing, const Path& found) {
    Project now = project();
    relocate(now, missing, found);
    checksums_ = now.checksums;
    workspace().edit([&](Scene& scene) { scene = now.scene; });
    viewport_->studio()->holdCameras(now.rig.value());
    banner_->clear();
    checkInputs();
}

void Document::save(const std::function<void()>& then) {
    file_.empty() ? saveAs(then) : saveTo(file_, then);
}

void Document::saveAs(const std::function<void()>& then) {
    const auto& layers = workspace().scene().layers;
    const QString name =
        qt(!file_.empty() ? file_.stem().string() : (layers.empty() ? "project" : layers.front().name));
    askWhereToSave(window_, "Save the project", name + ".voxloom", "Voxloom project (*.voxloom)",
                   [this, then](const Path& file) {
                       saveTo(isProjectFile(file) ? file : Path(file.string() + ".voxloom"), then);
                   });
}

void Document::saveTo(const Path& file, const std::function<void()>& then) {
    background_->run([this, file, then, now = project(), changes = workspace().changeCount()] {
        writeProject(file, now);
        discard(autosaveFile_);
        return [this, file, then, changes] {
            file_ = file;
            savedAt_ = autosavedAt_ = changes;
            remember(file);
            emit saved(qt(file.string()));
            if (then) {
                then();
            }
        };
    });
}

void Document::afterAsking(const std::function<void()>& then) {
    if (!isModified()) {
        then();
        return;
    }
    auto* box = new QMessageBox(QMessageBox::Question, "Unsaved work", "Save the work as a project first?",
                                QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, window_);
    box->setAttribute(Qt::WA_DeleteOnClose);
    connect(box, &QDialog::finished, this, [this, then](int answer) {
        if (answer == QMessageBox::Save) {
            save(then);
        } else if (answer == QMessageBox::Discard) {
            then();
        }
    });
    box->open();
}

void Document::autosave() {
    if (isAutosavePaused || !isModified() || autosavedAt_ == workspace().changeCount()) {
        return;
    }
    Project now = project();
    now.original = file_;
    // If it fails, as on a full disk, it is tried again each time.
    background_->run([this, now, changes = workspace().changeCount()] {
        writeProject(autosaveFile_, now);
        return [this, changes] { autosavedAt_ = changes; };
    });
}

void Document::offerRecovery() {
    for (const auto& entry : autosaveFolder().entryInfoList({"*.voxloom"}, QDir::Files, QDir::Time | QDir::Reversed)) {
        const Path file = entry.filePath().toStdString();
        QLockFile owner(lockNameOf(file));
        owner.setStaleLockTime(0);
        if (owner.tryLock()) {
            banner_->post(
                "Work from " + entry.lastModified().toString("d MMM, HH:mm") + " was not saved when Voxloom stopped.",
                [this, file] { afterAsking([this, file] { load(file, true); }); }, "Recover",
                [file] { discard(file); });
        }
    }
}

} // namespace voxloom::ui
