#include "core/data/Colours.h"
#include "core/trace/Phantom.h"
#include "tests/ui/WindowSuite.h"
#include "ui/window/Document.h"

#include <QMenuBar>
#include <QTextBrowser>
#include <QToolBar>

namespace voxloom::test::keyboard_suite {
namespace {

class KeyboardTest : public WindowSuite {
    Q_OBJECT

    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
        QTest::keyClick(&driver_->window().viewport(), key, modifiers);
        driver_->settle();
    }
    [[nodiscard]] const Scene& scene() const { return driver_->workspace().scene(); }

private slots:
    void init() {
        driver_->window().document().clear();
        io::writeVolume(scratch("tube.nii"),
                        trace::imageOfTubes({{61, 41, 41}},
                                            std::vector{trace::straightTube({8, 30, 22}, {52, 30, 22}, 3)}, 90, 5, 1));
        driver_->drop({scratch("tube.nii")});
        std::ignore = driver_->picture(render::View::Axial);
        press(Qt::Key_1);
    }

    void aTubeIsFoundAndTracedWithoutTheMouse() {
        driver_->trigger("Trace");
        QCOMPARE(scene().cursor, glm::dvec3(30, 20, 20));
        press(Qt::Key_Up, Qt::ShiftModifier);
        press(Qt::Key_PageUp);
        press(Qt::Key_PageUp);
        QCOMPARE(scene().cursor, glm::dvec3(30, 30, 22));
        press(Qt::Key_Return);
        VERIFY_NEAR(driver_->workspace().status(scene().selected).network->whole->network.length(), 44.0, 8.0);
    }

    void aHiddenViewHoldsStill() {
        press(Qt::Key_F);
        auto& cameras = driver_->viewer().cameras();
        const auto poses = cameras.cameraLayout().poses;
        cameras.orbit({10, 10});
        cameras.pan(render::View::Coronal, {10, 10});
        QVERIFY(cameras.cameraLayout().poses == poses);
        QVERIFY(std::isfinite(cameras.projection(render::View::Coronal).toWorld({5, 5, 0}).x));
        press(Qt::Key_F);
    }

    void spaceAndArrowsDragAsOneStep() {
        driver_->trigger("Ruler");
        press(Qt::Key_Space);
        press(Qt::Key_Left, Qt::ShiftModifier);
        press(Qt::Key_Left);
        press(Qt::Key_Space);
        const auto ends = scene().view.numbers("ruler");
        VERIFY_NEAR(std::abs(ends.at(3) - ends.at(0)), 11.0, 0.01);
        driver_->trigger("Undo");
        QVERIFY(!scene().view.isSet("ruler"));
    }

    void viewsAreChosenTurnedAndMaximised() {
        const CameraLayout before = driver_->viewer().cameraLayout();
        press(Qt::Key_4);
        press(Qt::Key_Right);
        press(Qt::Key_F);
        QVERIFY(driver_->viewer().cameraLayout().poses[3] != before.poses[3] &&
                driver_->viewer().cameraLayout().maximised == 3);
        press(Qt::Key_2);
        press(Qt::Key_Plus);
        QVERIFY(driver_->viewer().cameraLayout().maximised == 1 &&
                driver_->viewer().cameraLayout().poses[1].zoom > 1.1);
        press(Qt::Key_F);
    }

    void everyControlTakesTheTabKeyAndEveryToolIsInAMenu() {
        driver_->trigger("Segment");
        int controls = 0;
        for (const auto* widget : driver_->window().findChildren<QWidget*>()) {
            const bool isControl =
                std::ranges::any_of(std::array{"QAbstractButton", "QComboBox", "QSlider", "QLineEdit"},
                                    [&](const char* kind) { return widget->inherits(kind); });
            if (isControl && widget->isVisible() && !widget->parent()->inherits("QToolBar")) {
                QVERIFY2((widget->focusPolicy() & Qt::TabFocus) != 0, qPrintable(widget->objectName()));
                ++controls;
            }
        }
        QCOMPARE_GT(controls, 10);
        for (const auto* bar : driver_->window().findChildren<QToolBar*>()) {
            for (const auto* action : bar->actions()) {
                QVERIFY(action->isSeparator() || action->inherits("QWidgetAction") ||
                        std::ranges::any_of(action->associatedObjects(),
                                            [](const QObject* owner) { return owner->inherits("QMenu"); }));
            }
        }
    }

    void helpListsEveryShortcutAndNoneIsTakenTwice() {
        driver_->trigger("Keyboard and mouse");
        const auto page = driver_->control<QTextBrowser>("shortcuts").toPlainText();
        QSet<QKeySequence> taken;
        for (const auto* action : driver_->window().findChildren<QAction*>()) {
            if (!action->shortcut().isEmpty()) {
                VERIFY_MENTIONS(page, action->shortcut().toString(QKeySequence::NativeText) + "\n" + action->text());
                QVERIFY2(!taken.contains(action->shortcut()) || action->shortcutContext() == Qt::WidgetShortcut,
                         qPrintable(action->text()));
                taken.insert(action->shortcut());
            }
        }
        QCOMPARE_GT(taken.size(), 30);
    }
};

const bool registered = registerSuite<KeyboardTest>("keyboard");

} // namespace
} // namespace voxloom::test::keyboard_suite

#include "KeyboardTest.moc"
