#include "core/io/network/Swc.h"
#include "core/io/streamlines/StreamlineFile.h"
#include "core/io/text/TransformFile.h"
#include "core/project/Commands.h"
#include "tests/support/Program.h"
#include "tests/support/engine/Layers.h"
#include "tests/support/engine/Segmenting.h"
#include "tests/support/engine/Tomography.h"
#include "tests/ui/WindowSuite.h"
#include "ui/window/Document.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QPushButton>
#include <QSignalSpy>
#include <QTableView>

#include <glm/ext/matrix_transform.hpp>
#include <set>

namespace voxloom::test::operations_suite {
namespace {

void verifySame(const Path& first, const Path& second) {
    if (io::isStreamlineFile(first)) {
        const auto lines = io::readStreamlines(first);
        QCOMPARE_GT(lines.count(), 0U);
        QVERIFY2(lines.points == io::readStreamlines(second).points, second.c_str());
    } else if (io::isSwcFile(first)) {
        const auto nodes = io::readSwc(first).network.nodes;
        QVERIFY(!nodes.empty());
        QVERIFY2(std::ranges::equal(nodes, io::readSwc(second).network.nodes, {}, &Node::position, &Node::position),
                 second.c_str());
    } else {
        const auto one = io::readVolume(first).volume;
        const auto other = io::readVolume(second).volume;
        QVERIFY2(one.grid.matches(other.grid) && one.type == other.type, second.c_str());
        QVERIFY2(differenceOf(one, other) < 1e-6, second.c_str());
    }
}

/// Every operation by every way in, and a window that answers meanwhile.
class OperationsTest : public WindowSuite {
    Q_OBJECT

    /// Compares each result of the window with those of its command and of `run`, and empties the window.
    void verifyThreeWays() {
        const Path folder = scratch("round " + std::to_string(++rounds_));
        std::filesystem::create_directories(folder / "commands");
        const QSignalSpy savedProject(&driver_->window().document(), &ui::Document::saved);
        driver_->window().document().saveTo(folder / "work.voxloom");
        QTRY_VERIFY_WITH_TIMEOUT(!savedProject.isEmpty(), 60'000);
        const std::string device = onGpu() ? " --device cuda" : " --device cpu";
        const auto finished = runInShell("voxloom run work.voxloom -o run" + device, folder);
        QVERIFY2(finished.status == 0, qPrintable(finished.errors));
        const Scene scene = driver_->workspace().scene();
        for (const auto& layer : scene.layers) {
            done_.insert(layer.operation->name);
            if (!isDerived(layer)) {
                continue;
            }
            const auto name = fileNameOf(scene, layer) + endingOf(layer);
            const QSignalSpy saved(&driver_->window().exports(), &ui::Exports::saved);
            driver_->window().exports().saveResult(layer.id, folder / name);
            QTRY_VERIFY_WITH_TIMEOUT(!saved.isEmpty(), 60'000);
            driver_->select(layer.name.c_str());
            driver_->trigger("Copy as command");
            const auto line =
                QGuiApplication::clipboard()
                    ->text()
                    .replace(" -o ", layer.operation->command.summary.empty() ? " -o " : (device + " -o ").c_str())
                    .toStdString();
            const auto command = runInShell("rm -f ./*; " + line, folder / "commands");
            QVERIFY2(command.status == 0, qPrintable(line.c_str() + command.errors));
            verifySame(folder / name, folder / "commands" / name);
            verifySame(folder / name, folder / "run" / name);
            if (!python_.empty()) {
                verifyCopiedPython(layer, folder / name);
            }
        }
        init();
    }

    void verifyCopiedPython(const Layer& layer, const Path& expected) {
        driver_->trigger("Copy as Python");
        const Path folder = expected.parent_path() / "commands";
        const std::string saving =
            layer.operation->command.summary.empty() ? "" : "result.save('" + expected.filename().string() + "')\n";
        io::writeText(scratch("copied.py"), QGuiApplication::clipboard()->text().toStdString() + saving);
        const auto finished = runInShell(std::string("rm -f ./*; ") + (onGpu() ? "" : "CUDA_VISIBLE_DEVICES= ") +
                                             python_ + " " + scratch("copied.py").string(),
                                         folder);
        QVERIFY2(finished.status == 0, qPrintable(finished.errors));
        verifySame(expected, folder / expected.filename());
    }

    /// How late a timer of 10 ms is at worst, from the call of `start` until `isOver`.
    static double worstDelayOf(const std::function<void()>& start, const std::function<bool()>& isOver) {
        QEventLoop loop;
        QTimer timer;
        Stopwatch sinceTick;
        double worst = 0;
        timer.setTimerType(Qt::PreciseTimer);
        connect(&timer, &QTimer::timeout, &loop, [&] {
            worst = std::max(worst, std::exchange(sinceTick, {}).milliseconds() - 10);
            if (isOver()) {
                loop.quit();
            }
        });
        timer.start(10);
        start();
        loop.exec();
        return worst;
    }

    std::set<std::string> done_;
    int rounds_ = 0;
    /// One that has the module; empty if there is none.
    std::string python_ = qEnvironmentVariable("VOXLOOM_TEST_PYTHON").toStdString();

private slots:
    void init() {
        gate().isOpen = gate().isHeard = true;
        driver_->window().document().clear();
        driver_->settle();
    }
    void cleanup() { init(); }

    void everyOperationGivesTheSameInTheWindowByItsCommandByRunAndInPython() {
        driver_->workspace().openAs(
            {"demo:reconstruct", "reconstruct", parametersOf(operationNamed("reconstruct").parameters, {"binning=4"})});
        driver_->settle();
        driver_->trigger("Crop");
        driver_->type("box", "4:30,:,2:20");
        driver_->trigger("Filter");
        driver_->choose("method", "median");
        driver_->trigger("Segment");
        driver_->trigger("Measure");
        driver_->type("keep", "voxels>40");
        verifyThreeWays();

        io::writeVolume(scratch("noise.nii"), smoothNoise(engine(), {30, 24, 12}, 2, 1));
        driver_->drop({scratch("noise.nii")});
        driver_->trigger("Classify");
        driver_->type("painted", "8,8,6,3,2,2, 20,14,6,2,3,1");
        verifyThreeWays();
        driver_->drop({scratch("noise.nii")});
        driver_->trigger("Classify");
        driver_->type("painted", "8,8,6,3,2,2, 20,14,6,2,3,1");
        driver_->choose("result", "classes");
        driver_->trigger("Crop");
        verifyThreeWays();

        io::writeTransform(scratch("shift.txt"), glm::translate(glm::dmat4(1), {2, 1, 0}));
        driver_->drop({scratch("noise.nii")});
        driver_->trigger("Transform");
        driver_->workspace().edit(
            [&](Scene& scene) { scene.at(scene.selected).recipe.set("matrix", scratch("shift.txt").string()); });
        driver_->trigger("Register");
        driver_->workspace().edit(
            [&](Scene& scene) { scene.at(scene.selected).recipe.set("to", scratch("noise.nii").string()); });
        driver_->settle();
        verifyThreeWays();

        driver_->trigger("Open the tracking demo");
        driver_->type("seeds", "100");
        const auto lines = driver_->savedLines(scratch("lines.tck"));
        verifyThreeWays();
        driver_->drop({scratch("lines.tck")});
        driver_->trigger("Add sphere");
        driver_->type("centre", QString::fromStdString(valueText(numbersOf(lines.points.at(10)))));
        verifyThreeWays();

        driver_->trigger("Open the tracing demo");
        driver_->trigger("Crop");
        driver_->type("box", "10:60,20:70,10:46");
        driver_->trigger("Trace");
        driver_->workspace().edit([](Scene& scene) { scene.at(scene.selected).recipe.set("whole-volume", true); });
        const QSignalSpy saved(&driver_->window().exports(), &ui::Exports::saved);
        driver_->window().exports().saveResult(driver_->selected().id, scratch("cell.swc"));
        QTRY_VERIFY_WITH_TIMEOUT(!saved.isEmpty(), 60'000);
        verifyThreeWays();
        driver_->drop({scratch("cell.swc")});
        verifyThreeWays();

        for (const auto& operation : operations()) {
            // An atomic model is only drawn.
            QVERIFY2(done_.contains(operation.name) || operation.output == DataKind::AtomicModel,
                     operation.name.c_str());
        }
        if (python_.empty()) {
            QSKIP("All but Copy as Python has passed, for which VOXLOOM_TEST_PYTHON must name a Python.");
        }
    }

    void aTimerKeepsTimeWhileATaskIsHeld() {
        driver_->trigger("Open the segmentation demo");
        gate().isOpen = gate().isHeard = false;
        gate().entries = 0;
        driver_->workspace().edit([](Scene& scene) { addHeld(scene, scene.selected); });
        QTRY_VERIFY(gate().entries > 0);
        // The edit's own frames come first, which take long without a GPU.
        QTest::qWait(1500);
        const Stopwatch held;
        QCOMPARE_LT(worstDelayOf([] {}, [&] { return held.seconds() > 1; }), 50.0);
        QVERIFY(!driver_->workspace().isSettled());
    }

    void theCancelButtonStopsWorkAndTheExportThatWaitsForIt() {
        driver_->trigger("Open the segmentation demo");
        gate().isOpen = false;
        LayerId held = 0;
        driver_->workspace().edit([&](Scene& scene) { held = addHeld(scene, scene.selected); });
        const QSignalSpy failed(&driver_->window().exports(), &ui::Exports::failed);
        driver_->window().exports().saveResult(held, scratch("never.nii"));
        QTRY_VERIFY(driver_->workspace().activity());
        QTest::mouseClick(&driver_->control<QPushButton>("cancel"), Qt::LeftButton);
        driver_->settle();
        QVERIFY(driver_->workspace().status(held).wasCancelled);
        QCOMPARE(failed.size(), 1);
        QVERIFY(!std::filesystem::exists(scratch("never.nii")));
    }

    void aHundredThousandRegionsCanAllBeSelected() {
        io::writeVolume(
            scratch("dots.nii"),
            volumeOf(
                {100, 100, 80}, [](glm::ivec3 voxel) { return voxel % 2 == glm::ivec3(0) ? 1 : 0; }, DataType::UInt8));
        driver_->drop({scratch("dots.nii")});
        driver_->workspace().edit(
            [](Scene& scene) { scene.selected = addChild(scene, "segment", scene.selected, {"threshold=1"}); });
        driver_->settle();
        auto& list = driver_->control<QTableView>("region list");
        QTRY_COMPARE_WITH_TIMEOUT(list.model()->rowCount(), 100'000, 60'000);
        const double delay =
            worstDelayOf([&] { list.selectAll(); }, [&] { return driver_->window().viewport().isUpToDate(); });
        qInfo("The window paused for at most %.0f ms.", delay);
        QCOMPARE(driver_->workspace().status(driver_->selected().id).segments.value().selected.size(), 100'000U);
    }

    void aMillionNodesOpen() {
        std::string text;
        for (int node = 0; node < 1'000'000; ++node) {
            text += std::to_string(node + 1) + " 3 " + std::to_string(node % 100) + ' ' +
                    std::to_string(node / 100 % 100) + ' ' + std::to_string(node / 10'000) + " 0.3 " +
                    std::to_string(node % 100 == 0 ? -1 : node) + '\n';
        }
        io::writeText(scratch("large.swc"), text);
        // Drawing so many without a GPU takes longer than all else, so the layer is hidden.
        LayerId layer = 0;
        const auto open = [&] {
            driver_->workspace().edit([&](Scene& scene) {
                scene.selected = layer = addFile(scene, "network", scratch("large.swc"));
                scene.at(layer).visible = onGpu();
            });
        };
        qInfo("The window paused for at most %.0f ms.",
              worstDelayOf(open, [&] { return driver_->window().viewport().isUpToDate(); }));
        QCOMPARE(driver_->workspace().status(layer).network->whole->branches.size(), 10'000U);
    }
};

const bool registered = registerSuite<OperationsTest>("operations");

} // namespace
} // namespace voxloom::test::operations_suite

#include "OperationsTest.moc"
