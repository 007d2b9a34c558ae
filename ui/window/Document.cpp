#include "ui/window/Document.h"

#include "core/base/Text.h"
#include "core/io/Companions.h"
#include "core/io/Remote.h"
#include "core/project/Inputs.h"
#include "core/project/SavedResults.h"
#include "ui/Dialogs.h"
#include "ui/QtText.h"
#include "ui/window/Banner.h"
#include "ui/window/RawDialog.h"

#include <QDir>
#include <QMessageBox>
#include <QPointer>
#include <QPushButton>
#include <QSettings>
#include <QStandardPaths>
#include <QUuid>

#include <fstream>
#include <sstream>

namespace voxloom::ui {
namespace {

QDir autosaveFolder() {
    return {QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation) + "/autosaves"};
}

QString lockNameOf(const Path& autosave) {
    return qt(autosave.string() + ".lock");
}

std::string contentsOf(const Path& file) {
    std::ostringstream text;
    text << std::ifstream(file, std::ios::binary).rdbuf();
    return text.str();
}

QStringList recentNames() {
    return QSettings("Voxloom", "Voxloom").value("recent").toStringList();
}

void remember(const Path& file) {
    auto files = recentNames();
    const auto path = absolutePathOf(file).string();
    // A name that is no UTF-8 is kept as a URL.
    const QString name =
        qt(path).toStdString() == path ? qt(path) : "file://" + QByteArray::fromStdString(path).toPercentEncoding("/");
    files.removeAll(name);
    files.prepend(name);
    QSettings("Voxloom", "Voxloom").setValue("recent", files.mid(0, 12));
}

void discard(const Path& file) {
    std::error_code ignored;
    std::filesystem::remove(file, ignored);
}

/// Python's `show` removes the files of its arrays when the window closes, unless this mark beside them has gone.
void keepShownArrays(const Scene& scene) {
    for (const auto& input : inputsOf(scene)) {
        discard(input.parent_path() / ".voxloom-unsaved");
    }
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
    connect(&exportTimer_, &QTimer::timeout, this, [this] {
        if (!isWriting()) {
            const auto then = afterExports_;
            stopWaiting();
            askToSave(then);
        }
    });
}

Document::~Document() {
    background_.reset();
    discard(autosaveFile_);
}

bool Document::isModified() const {
    return savedAt_ != workspace().changeCount() && !workspace().scene().layers.empty();
}

std::vector<Path> Document::recentFiles() {
    std::vector<Path> files;
    for (const auto& name : recentNames()) {
        files.push_back(name.startsWith("file://") ? pathOf(QUrl(name)) : Path(name.toStdString()));
    }
    return files;
}

void Document::setFile(const Path& file, std::string contents) {
    file_ = file;
    contents_ = std::move(contents);
    workspace().countsOpenings = !file.empty();
}

Project Document::project() const {
    return {sceneToSave(workspace()), viewport_->viewer()->cameraLayout(), checksums_};
}

void Document::open(std::vector<Path> files) {
    for (const auto& file : files) {
        if (std::error_code error; std::filesystem::exists(file, error) || io::isAddress(file)) {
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

void Document::askAboutAddresses(const std::vector<std::string>& addresses, const std::function<void()>& then) {
    auto* box = new QMessageBox(QMessageBox::Question, "Contact a server?",
                                qt("This project reads its images from:\n\n" + join(addresses, "\n")),
                                QMessageBox::Cancel, window_);
    box->setTextFormat(Qt::PlainText);
    box->setAttribute(Qt::WA_DeleteOnClose);
    connect(box->addButton("Contact and open", QMessageBox::AcceptRole), &QPushButton::clicked, this, then);
    box->open();
}

void Document::load(const Path& file, bool isRecovery, const std::vector<std::string>& allowed) {
    // Looking for inputs that have moved may read them.
    background_->run([this, file, isRecovery, allowed] {
        std::ignore = readProject(file);
        return [this, file, isRecovery, allowed] {
            try {
                const Project read = readProject(file, workspace().scene());
                if (const auto addresses = addressesOf(read.scene); addresses != allowed) {
                    askAboutAddresses(addresses,
                                      [this, file, isRecovery, addresses] { load(file, isRecovery, addresses); });
                    return;
                }
                take(read);
                const Path own = isRecovery ? read.original : file;
                // A project that was saved after the autosave has work that the autosave lacks.
                std::error_code error;
                const bool isNewer = isRecovery && std::filesystem::last_write_time(own, error) >
                                                       std::filesystem::last_write_time(file, error);
                setFile(own, isNewer ? "" : contentsOf(own));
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
    ++round_;
    ++projectNumber_;
    workspace().replace(project.scene);
    for (const auto& note : project.notes) {
        banner_->post(qt(note));
    }
    viewport_->viewer()->resetCameras();
    if (project.cameraLayout) {
        viewport_->viewer()->holdCameras(*project.cameraLayout);
    }
    checksums_ = project.checksums;
    savedAt_ = autosavedAt_ = workspace().changeCount();
    discard(autosaveFile_);
    checkInputs();
}

void Document::clear() {
    take({});
    setFile({}, "");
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
                                           render::Viewer& /*viewer*/) {
                    QMetaObject::invokeMethod(
                        this,
                        [this, words, fix] {
                            banner_->post({words, std::vector<Banner::Answer>(fix ? 1 : 0, {"Locate…", fix})});
                        },
                        Qt::QueuedConnection);
                });
            }
        };
    });
}

void Document::locate(const Path& missing, const Path& found) {
    Project now{workspace().scene(), viewport_->viewer()->cameraLayout(), checksums_};
    relocate(now, missing, found);
    checksums_ = now.checksums;
    workspace().edit([&](Scene& scene) { scene = now.scene; });
    viewport_->viewer()->holdCameras(now.cameraLayout.value());
    banner_->clear();
    checkInputs();
}

void Document::save(const std::function<void()>& then) {
    if (file_.empty()) {
        saveAs(then);
        return;
    }
    // An earlier save of this window's may still be on its way to the file.
    if (const auto there = contentsOf(file_); there.empty() || there == contents_ || savesUnderWay_ > 0) {
        saveTo(file_, then);
    } else {
        askAboutConflict(then);
    }
}

void Document::askAboutConflict(const std::function<void()>& then) {
    auto* box = new QMessageBox(QMessageBox::Warning, "The project has changed",
                                qt(file_.filename().string()) +
                                    " has been changed by another window or program since this one read or saved it.",
                                QMessageBox::Cancel, window_);
    box->setTextFormat(Qt::PlainText);
    box->setAttribute(Qt::WA_DeleteOnClose);
    auto* elsewhere = box->addButton("Save as…", QMessageBox::AcceptRole);
    auto* replace = box->addButton("Replace it", QMessageBox::DestructiveRole);
    box->setDefaultButton(elsewhere);
    connect(box, &QDialog::finished, this, [this, then, box, elsewhere, replace] {
        if (box->clickedButton() == elsewhere) {
            saveAs(then);
        } else if (box->clickedButton() == replace) {
            saveTo(file_, then);
        }
    });
    box->open();
}

void Document::saveAs(const std::function<void()>& then) {
    const auto& layers = workspace().scene().layers;
    const QString name =
        qt(!file_.empty() ? file_.stem().string() : (layers.empty() ? "project" : layers.front().name));
    askWhereToSave(window_, "Save the project", name + ".voxloom", "Voxloom project (*.voxloom)",
                   [this, then](const Path& file) {
                       const Path named = isProjectFile(file) ? file : Path(file.string() + ".voxloom");
                       askBeforeReplacing(window_, named, file, [this, named, then] { saveTo(named, then); });
                   });
}

void Document::saveTo(const Path& file, const std::function<void()>& then) {
    // The recipes are safe at once. Results that were edited by hand follow, as they may still be computed.
    const Project now = project();
    const auto changes = workspace().changeCount();
    const bool needsResults = std::ranges::any_of(now.scene.layers, isEditedByHand);
    const int round = ++round_;
    write(file, [now] { return Project(now); }, changes, !needsResults, then);
    if (!needsResults) {
        return;
    }
    ++awaitedResults_;
    gatherResults(workspace(), [=, self = QPointer(this)](const std::function<Scene()>& makeScene) {
        if (!self) {
            return;
        }
        if (round == self->round_) {
            self->write(
                file, [=] { return Project{makeScene(), now.cameraLayout, now.checksums}; }, changes, true, then);
        }
        self->background_->run([self] { return [self] { --self->awaitedResults_; }; });
    });
}

void Document::write(const Path& file, std::function<Project()> make, std::uint64_t changes, bool isLast,
                     const std::function<void()>& then) {
    ++savesUnderWay_;
    background_->run([=, this, make = std::move(make), number = projectNumber_] {
        const Project now = make();
        io::requireNoInput(file, inputsOf(now.scene));
        writeProject(file, now);
        keepShownArrays(now.scene);
        discard(autosaveFile_);
        return [this, file, then, changes, isLast, number, contents = contentsOf(file)] {
            if (number == projectNumber_) {
                setFile(file, contents);
                savedAt_ = autosavedAt_ = changes;
            }
            remember(file);
            if (isLast) {
                emit saved(qt(file.string()));
            }
            if (isLast && then) {
                then();
            }
        };
    });
    // This follows whether or not that has failed.
    background_->run([this] { return [this] { --savesUnderWay_; }; });
}

void Document::afterAsking(const std::function<void()>& then) {
    if (!isWriting()) {
        askToSave(then);
        return;
    }
    afterExports_ = then;
    exportTimer_.start(50);
    const auto goOn = [this, then] {
        stopWaiting();
        askToSave(then);
    };
    banner_->post({"Waiting for an export to be written first.",
                   {{"Give the export up", goOn}, {"Stay", [this] { stopWaiting(); }}},
                   {},
                   [this] { return exportTimer_.isActive(); }});
}

void Document::stopWaiting() {
    exportTimer_.stop();
    afterExports_ = nullptr;
    banner_->dropOutdated();
}

void Document::askToSave(const std::function<void()>& then) {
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
                {"Work from " + entry.lastModified().toString("d MMM, HH:mm") + " was not saved when Voxloom stopped.",
                 {{"Recover", [this, file] { afterAsking([this, file] { load(file, true); }); }}},
                 [file] { discard(file); }});
        }
    }
}

} // namespace voxloom::ui
