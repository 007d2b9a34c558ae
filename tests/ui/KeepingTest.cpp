#include "core/data/Colours.h"
#include "core/io/network/Swc.h"
#include "core/io/streamlines/StreamlineFile.h"
#include "core/trace/Phantom.h"
#include "tests/support/Pictures.h"
#include "tests/support/Program.h"
#include "tests/support/engine/Tomography.h"
#include "tests/ui/WindowSuite.h"
#include "ui/movie/MoviePlayer.h"
#include "ui/window/Banner.h"
#include "ui/window/Document.h"

#include <QAction>
#include <QClipboard>
#include <QDir>
#include <QDoubleSpinBox>
#include <QGuiApplication>
#include <QMessageBox>
#include <QProcess>
#include <QProgressDialog>
#include <QPushButton>
#include <QSignalSpy>

#include <random>

namespace voxloom::test::keeping_suite {
namespace {

using render::View;

/// Projects, undo, figures and movies in the real window.
class KeepingTest : public WindowSuite {
    Q_OBJECT

    [[nodiscard]] ui::Document& document() const { return driver_->window().document(); }
    [[nodiscard]] ui::Exports& exports() const { return driver_->window().exports(); }
    [[nodiscard]] const Scene& scene() const { return driver_->workspace().scene(); }
    [[nodiscard]] std::string device() const { return onGpu() ? " --device cuda" : " --device cpu"; }

    template <class Sender>
    static void await(Sender& sender, const std::function<void()>& start) {
        QSignalSpy saved(&sender, &Sender::saved);
        start();
        if (!saved.wait(120'000)) {
            throw std::runtime_error("Nothing was saved.");
        }
    }

    /// A tube, in a file with an awkward name.
    void openTube() {
        const Path file = scratch("-a 'tube' \"管\" $x.nii");
        io::writeVolume(file,
                        trace::imageOfTubes({{60, 41, 41}},
                                            std::vector{trace::straightTube({8, 20, 20}, {52, 20, 20}, 3)}, 90, 5, 1));
        driver_->drop({file});
    }

    /// Saves the project, and has new processes draw it, run it into "run", and run the copied command in "copied".
    void checkInNewProcesses() {
        driver_->drag(driver_->pixelOf(View::Space, scene().cursor) + QPoint(90, 90),
                      driver_->pixelOf(View::Space, scene().cursor) + QPoint(130, 70));
        driver_->type("size", "500x360");
        await(document(), [&] { document().saveTo(scratch("work.voxloom")); });
        QVERIFY(!document().isModified());
        await(exports(), [&] { exports().saveFigure(scratch("window.png")); });
        driver_->trigger("Copy as command");
        const auto copied =
            QGuiApplication::clipboard()->text().replace(" && ", (device() + " && ").c_str()).toStdString();
        const auto finished = runInShell("rm -rf run copied; voxloom render work.voxloom -o again.png --force" +
                                             device() + " && voxloom run work.voxloom -o run" + device() +
                                             " && mkdir copied && cd copied && " + copied + device(),
                                         scratch(""));
        QVERIFY2(finished.status == 0, qPrintable(finished.errors));
        QCOMPARE_LT(differenceOf(QImage(scratch("again.png").c_str()), QImage(scratch("window.png").c_str())), 0.02);
    }

private slots:
    void aSavedProjectKeepsTheArraysThatPythonHasShown() {
        std::filesystem::create_directory(scratch("shown"));
        io::writeText(scratch("shown/.voxloom-unsaved"), "");
        io::writeVolume(scratch("shown/array.nii"), Volume::zeros({{4, 4, 4}}));
        driver_->drop({scratch("shown/array.nii")});
        QVERIFY(std::filesystem::exists(scratch("shown/.voxloom-unsaved")));
        await(document(), [&] { document().saveTo(scratch("shown.voxloom")); });
        QVERIFY(!std::filesystem::exists(scratch("shown/.voxloom-unsaved")));
    }
    void init() {
        document().clear();
        driver_->window().banner().clear();
        driver_->settle();
    }

    void tractsComeBackInANewProcess() {
        driver_->trigger("Open the tracking demo");
        driver_->type("seeds", "300");
        driver_->trigger("Add sphere");
        driver_->type("radius", "20");
        driver_->select("Live tracts");
        checkInNewProcesses();
        const auto lines = driver_->savedLines(scratch("window.tck"));
        QVERIFY(lines.count() > 20 && lines.count() < 280);
        for (const std::string folder : {"run", "copied"}) {
            QVERIFY(io::readStreamlines(scratch(folder + "/Live tracts.tck")).points == lines.points);
        }
    }

    void aReconstructionAndItsSegmentsComeBackInANewProcess() {
        driver_->trigger("Open the reconstruction demo");
        driver_->type("binning", "3");
        driver_->slide("center", 0.53);
        await(exports(), [&] { exports().saveResult(scene().selected, scratch("window.nii")); });
        driver_->trigger("Segment");
        checkInNewProcesses();
        await(exports(), [&] { exports().saveResult(scene().selected, scratch("labels.nii")); });
        for (const std::string folder : {"run", "copied"}) {
            QCOMPARE_LT(differenceOf(io::readVolume(scratch(folder + "/Grains.nii")).volume,
                                     io::readVolume(scratch("window.nii")).volume),
                        1e-5);
            QCOMPARE(differenceOf(io::readVolume(scratch(folder + "/Segments.nii.gz")).volume,
                                  io::readVolume(scratch("labels.nii")).volume),
                     0.0);
        }
    }

    void aProofreadNetworkComesBackInANewProcess() {
        openTube();
        driver_->trigger("Trace");
        driver_->click(View::Axial, {15, 20, 20});
        driver_->trigger("Cut");
        driver_->click(View::Axial, {35, 20, 20});
        driver_->trigger("Put the tool down");
        checkInNewProcesses();
        for (const std::string folder : {"run", "copied"}) {
            const auto network = io::readSwc(scratch(folder + "/Network.swc")).network;
            QCOMPARE(network.pieces().size(), 2U);
            VERIFY_NEAR(network.length(),
                        driver_->workspace().status(scene().selected).network->whole->network.length(), 1e-4);
        }
    }

    void aDragIsOneStepAndAllEditsCanBeUndone() {
        openTube();
        driver_->trigger("Segment");
        const Scene first = scene();
        driver_->slide("threshold", 0.7);
        const Scene dragged = scene();
        driver_->trigger("Undo");
        QVERIFY(scene() == first && dragged != first);
        driver_->trigger("Redo");
        QVERIFY(scene() == dragged);

        std::mt19937 random(5); // NOLINT(*-msc*, bugprone-random-generator-seed): the same edits every time
        const QStringList actions{"Segment", "Trace",        "Remove", "Mark object", "Cut",  "Hide",
                                  "Split",   "Add keyframe", "Ruler",  "Undo",        "Redo", "Put the tool down"};
        for (int edit = 0; edit < 60; ++edit) {
            const glm::dvec3 place(10 + random() % 40, 18 + random() % 5, 20);
            const auto& action = actions.at(static_cast<qsizetype>(random() % actions.size()));
            if (edit % 2 == 0 && (action != "Undo" || !scene().hasSameWork(first))) {
                driver_->trigger(action);
            } else {
                driver_->click(View::Axial, place);
            }
        }
        const Scene last = scene();
        int steps = 0;
        for (; driver_->workspace().history().canUndo() && !scene().hasSameWork(first); ++steps) {
            driver_->trigger("Undo");
        }
        QCOMPARE_GT(steps, 10);
        driver_->trigger("Put the tool down");
        QVERIFY(scene() == first);
        for (; steps > 0; --steps) {
            driver_->trigger("Redo");
        }
        QVERIFY(scene().hasSameWork(last));
    }

    void unsavedWorkIsAskedAboutAndAMovedInputIsLocated() {
        openTube();
        QVERIFY(!document().isModified());
        driver_->trigger("Segment");
        QVERIFY(!driver_->window().close());
        driver_->window().findChild<QMessageBox*>()->button(QMessageBox::Cancel)->click();
        driver_->settle();
        QVERIFY(driver_->window().isVisible());
        await(document(), [&] { document().saveTo(scratch("moved.voxloom")); });
        QCOMPARE(ui::Document::recentFiles().at(0), scratch("moved.voxloom"));

        const Path input = scene().layers.front().file;
        document().clear();
        driver_->settle();
        std::filesystem::rename(input, scratch("renamed.nii"));
        driver_->drop({scratch("moved.voxloom")});
        QTRY_COMPARE(driver_->control<QPushButton>("answer 1").text(), "Locate…");
        VERIFY_MENTIONS(driver_->window().banner().text(), "is missing");
        document().locate(input, scratch("renamed.nii"));
        driver_->settle();
        QVERIFY(driver_->workspace().status(scene().selected).segments && scene().layers.size() == 2);
    }

    /// Does nothing unless the next test starts it, as the process that crashes.
    void worksUntilKilled() {
        if (qEnvironmentVariableIsSet("VOXLOOM_TEST_HOME")) {
            driver_->drop({qEnvironmentVariable("VOXLOOM_TEST_HOME").toStdString() + "/ball.nii"});
            driver_->trigger("Segment");
            driver_->type("threshold", "151");
            QTest::qWait(120'000);
        }
    }

    void workIsRecoveredAfterAKill() {
        const QString home = qEnvironmentVariable("XDG_DATA_HOME");
        io::writeVolume(
            home.toStdString() + "/ball.nii",
            trace::imageOfTubes({{20, 20, 20}}, std::vector{trace::straightTube({8, 9, 9}, {9, 9, 9}, 5)}, 90, 5, 1));
        auto environment = QProcessEnvironment::systemEnvironment();
        environment.insert("VOXLOOM_TEST_HOME", home);
        QProcess other;
        other.setProcessEnvironment(environment);
        other.start(QCoreApplication::applicationFilePath(), {"keeping", "worksUntilKilled"});
        const QDir autosaves(home + "/Voxloom/autosaves", "*.voxloom");
        const auto isAutosaved = [&] {
            const auto files = QDir(autosaves.path()).entryInfoList({"*.voxloom"});
            return !files.isEmpty() &&
                   contentsOf(files.front().filePath().toStdString()).find("\"threshold\": 151") != std::string::npos;
        };
        QVERIFY(QTest::qWaitFor(isAutosaved, 30'000));
        // The work of a window that lives is not offered.
        QCOMPARE(Driver(path(), {}).window().banner().text(), "");
        other.kill();
        other.waitForFinished();

        driver_ = std::make_unique<Driver>(path(), std::vector<Path>{});
        VERIFY_MENTIONS(driver_->window().banner().text(), "was not saved");
        driver_->control<QPushButton>("answer 1").click();
        QTRY_COMPARE(scene().layers.size(), 2U);
        QCOMPARE(scene().layers.back().recipe.number("threshold"), 151.0);
        QVERIFY(document().isModified());
    }

    void aFourfoldFigureMatchesTheScreen() {
        openTube();
        driver_->trigger("Trace");
        driver_->click(View::Axial, {15, 20, 20});
        QTest::qWait(500);
        const QImage screen = driver_->window().viewport().grabFramebuffer();
        driver_->type("size", QString("%1x%2").arg(4 * screen.width()).arg(4 * screen.height()));
        driver_->trigger("Copy figure");
        const QImage figure = QGuiApplication::clipboard()->image();
        QCOMPARE(figure.size(), 4 * screen.size());
        QCOMPARE_LT(differenceOf(figure.scaled(screen.size(), Qt::IgnoreAspectRatio, Qt::SmoothTransformation), screen),
                    3.0);
    }

    void theTimelineIsPreviewedExportedAndCancelled() {
        openTube();
        driver_->trigger("Segment");
        driver_->type("threshold", "150");
        driver_->trigger("Add keyframe");
        driver_->type("threshold", "210");
        driver_->trigger("Add keyframe");
        driver_->control<QDoubleSpinBox>("time").setValue(1);
        driver_->settle();
        QCOMPARE(driver_->selected().recipe.number("threshold"), 170.0);
        driver_->type("size", "120x90");
        driver_->type("seconds", "1");
        driver_->type("rate", "6");
        const Scene before = scene();

        ui::MoviePlayer& player = driver_->window().player();
        driver_->trigger("Preview");
        QTRY_VERIFY(player.isRunning() && scene() != before);
        QTRY_VERIFY(!player.isRunning());
        await(player, [&] { player.exportTo(scratch("window.mp4")); });
        QCOMPARE(runInShell(
                     "ffprobe -v error -count_frames -show_entries stream=width,nb_read_frames -of csv=p=0 window.mp4",
                     scratch(""))
                     .output.trimmed(),
                 "120,6");
        QVERIFY(scene() == before);

        const auto earlier = contentsOf(scratch("window.mp4"));
        driver_->type("seconds", "600");
        player.exportTo(scratch("window.mp4"));
        QTRY_VERIFY(driver_->window().findChild<QProgressDialog*>() != nullptr &&
                    driver_->window().findChild<QProgressDialog*>()->value() > 2);
        driver_->window().findChild<QProgressDialog*>()->findChild<QPushButton*>()->click();
        driver_->settle();
        QVERIFY(!player.isRunning() && contentsOf(scratch("window.mp4")) == earlier);
        QCOMPARE(driver_->selected().recipe.number("threshold"), 170.0);
    }
};

const bool registered = registerSuite<KeepingTest>("keeping");

} // namespace
} // namespace voxloom::test::keeping_suite

#include "KeepingTest.moc"
