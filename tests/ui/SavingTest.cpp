#include "core/io/image/VolumeFile.h"
#include "core/project/Project.h"
#include "tests/support/engine/Segmenting.h"
#include "tests/ui/WindowSuite.h"
#include "ui/window/Banner.h"
#include "ui/window/Document.h"
#include "ui/window/Exports.h"

#include <QApplication>
#include <QDoubleSpinBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QMessageBox>
#include <QPushButton>
#include <QSignalSpy>

namespace voxloom::test::saving_suite {
namespace {

using render::View;

/// No work is lost in the window.
class SavingTest : public WindowSuite {
    Q_OBJECT

    [[nodiscard]] ui::Document& document() const { return driver_->window().document(); }
    [[nodiscard]] segment::Index regions() const {
        return driver_->workspace().status(driver_->selected().id).segments.value().regions;
    }

    /// Three balls in a row, at x = 8, 24 and 40, with a segment for each.
    void openBalls() {
        driver_->drop({scratch("balls.nii")});
        driver_->trigger("Segment");
    }

    void joinAt(double first, double second) {
        driver_->click(View::Axial, {first, 8, 8});
        driver_->click(View::Axial, {second, 8, 8}, Qt::ControlModifier);
        driver_->trigger("Join");
    }

    void saveTo(const Path& file) {
        document().saveTo(file);
        QTRY_COMPARE(document().file(), file);
        QTRY_VERIFY(!document().isModified());
    }

    /// Waits for a question, and presses the button with this text.
    static void reply(const QString& text) {
        QTRY_VERIFY(qobject_cast<QMessageBox*>(QApplication::activeModalWidget()) != nullptr);
        const auto buttons = qobject_cast<QMessageBox*>(QApplication::activeModalWidget())->buttons();
        const auto button = std::ranges::find_if(buttons, [&](auto* any) { return any->text().remove('&') == text; });
        QVERIFY(button != buttons.end());
        (*button)->click();
    }

private slots:
    void init() {
        io::writeVolume(scratch("balls.nii"), volumeOf({48, 16, 16}, [](glm::ivec3 voxel) {
                            return glm::distance(glm::dvec3(voxel.x % 16, voxel.y, voxel.z), glm::dvec3(8)) < 5 ? 100
                                                                                                                : 0;
                        }));
        document().clear();
        driver_->window().banner().clear();
        driver_->settle();
    }

    void theTimelineLeavesHandEditsAlone() {
        openBalls();
        driver_->trigger("Add keyframe");
        joinAt(8, 24);
        driver_->trigger("Add keyframe");
        joinAt(24, 40);
        for (const double seconds : {0.0, 1.5, 3.0}) {
            driver_->control<QDoubleSpinBox>("time").setValue(seconds);
            driver_->settle();
            QCOMPARE(regions(), 1U);
        }
    }

    void handEditsFollowACorrectedVoxelSizeAndItsUndoing() {
        openBalls();
        joinAt(8, 40);
        const auto before = driver_->selected().recipe;
        driver_->workspace().edit(
            [](Scene& scene) { scene.layers.front().recipe.set("spacing", Numbers{0.25, 0.25, 0.5}); });
        driver_->settle();
        QCOMPARE(driver_->selected().recipe.numbers("join"), (Numbers{2, 2, 4, 10, 2, 4}));
        QCOMPARE(regions(), 2U);
        driver_->trigger("Undo");
        QVERIFY(driver_->selected().recipe == before);
    }

    void handEditsFollowAVoxelSizeThatIsCorrectedInTheFile() {
        openBalls();
        joinAt(8, 40);
        saveTo(scratch("corrected.voxloom"));
        document().clear();
        driver_->settle();
        auto balls = io::readVolume(scratch("balls.nii")).volume;
        balls.grid.voxelToWorld = glm::dmat3(3);
        io::writeVolume(scratch("balls.nii"), balls);
        driver_->drop({scratch("corrected.voxloom")});
        QTRY_COMPARE(driver_->workspace().scene().layers.size(), 2U);
        driver_->settle();
        QCOMPARE(driver_->selected().recipe.numbers("join"), (Numbers{24, 24, 24, 120, 24, 24}));
    }

    void aNameThatGetsItsExtensionAsksBeforeReplacing() {
        openBalls();
        io::writeText(scratch("study.v2.voxloom"), "earlier work");
        for (const auto* answer : {"No", "Yes"}) {
            QCOMPARE(contentsOf(scratch("study.v2.voxloom")), "earlier work");
            document().saveAs();
            QTRY_VERIFY(qobject_cast<QFileDialog*>(QApplication::activeModalWidget()) != nullptr);
            auto* dialog = QApplication::activeModalWidget();
            dialog->findChild<QLineEdit*>("fileNameEdit")->setText(scratch("study.v2").c_str());
            QMetaObject::invokeMethod(dialog, "accept");
            reply(answer);
        }
        QTRY_COMPARE(document().file(), scratch("study.v2.voxloom"));
    }

    void anotherWindowsSaveIsNotOverwrittenUnasked() {
        openBalls();
        saveTo(scratch("shared.voxloom"));
        Project other = readProject(scratch("shared.voxloom"));
        other.scene.layers.front().name = "The other window's";
        writeProject(scratch("shared.voxloom"), other);
        joinAt(8, 24);
        for (const auto* answer : {"Cancel", "Replace it"}) {
            VERIFY_MENTIONS(contentsOf(scratch("shared.voxloom")).c_str(), "The other window's");
            document().save();
            reply(answer);
        }
        QTRY_VERIFY(!document().isModified());
        QCOMPARE(readProject(scratch("shared.voxloom")).scene.layers.front().name, "balls");
    }

    void aSaveThatEndsLateLendsItsFileToNoOtherProject() {
        driver_->drop({scratch("balls.nii")});
        const QSignalSpy saves(&document(), &ui::Document::saved);
        document().saveTo(scratch("late.voxloom"));
        document().clear();
        QTRY_COMPARE(saves.count(), 1);
        QCOMPARE(document().file(), Path());
        QCOMPARE(readProject(scratch("late.voxloom")).scene.layers.size(), 1U);
    }

    void openingAFileChangesASavedProject() {
        driver_->drop({scratch("balls.nii")});
        QVERIFY(!document().isModified());
        saveTo(scratch("one.voxloom"));
        driver_->trigger("Open the tracing demo");
        QVERIFY(document().isModified());
    }

    void noExportReplacesAnInput() {
        openBalls();
        const auto before = contentsOf(scratch("balls.nii"));
        driver_->window().exports().saveResult(driver_->selected().id, scratch("balls.nii"));
        QTRY_VERIFY(driver_->window().banner().text().contains("no output may replace"));
        QVERIFY(contentsOf(scratch("balls.nii")) == before);
    }

    /// Last, as it closes the window.
    void quittingWaitsForAnExport() {
        openBalls();
        driver_->workspace().edit([](Scene& scene) { scene.at(scene.selected).recipe.set("smooth", 2.0); });
        driver_->window().exports().saveResult(driver_->selected().id, scratch("labels.nii"));
        QVERIFY(!driver_->window().close());
        reply("Discard");
        QVERIFY(std::filesystem::exists(scratch("labels.nii")));
        QTRY_VERIFY(!driver_->window().isVisible());
    }
};

const bool registered = registerSuite<SavingTest>("saving");

} // namespace
} // namespace voxloom::test::saving_suite

#include "SavingTest.moc"
