#include "core/compute/GpuMemory.h"
#include "tests/support/Program.h"
#include "tests/support/Synthetic.h"
#include "tests/support/engine/Faults.h"
#include "tests/support/engine/Tomography.h"
#include "tests/ui/WindowSuite.h"
#include "ui/window/Banner.h"
#include "ui/window/Document.h"

#include <QLabel>
#include <QPushButton>

namespace voxloom::test::limits_suite {
namespace {

using render::View;

/// Volumes that are too large, memory that runs out, and a GPU that fails.
class LimitsTest : public WindowSuite {
    Q_OBJECT

    [[nodiscard]] const LayerStatus& status() const { return driver_->workspace().status(driver_->selected().id); }

    /// Bright at both ends of x, and dark between.
    Path writeBar(glm::ivec3 shape) {
        return writeImage(scratch("bar" + std::to_string(shape.x) + ".nii"),
                          centredGrid(shape, 100.0 / glm::dvec3(shape)), 1,
                          [](glm::dvec3 place, int /*frame*/) { return std::abs(place.x) > 20 ? 100 : 0; });
    }

    void verifyBarIsShownAndSegmented() {
        QVERIFY(isBright(colourAt(View::Axial, {35, 10, 0})) && isBright(colourAt(View::Axial, {-22, 10, 0})));
        QVERIFY(!isBright(colourAt(View::Axial, {-18, 10, 0})));
        QTRY_VERIFY(driver_->window().banner().text().contains("are shown as"));
        driver_->trigger("Segment");
        QCOMPARE(status().segments.value().regions, 2U);
        QCOMPARE_GT(colourAt(View::Axial, {35, 10, 0}).saturation(), 20);
        QVERIFY(!isBright(colourAt(View::Axial, {-18, 10, 0})));
    }

    /// So many more bytes may be claimed.
    static void leave(double bytes) { limitGpuMemory((static_cast<double>(claimedGpuBytes()) + bytes) / 0.75); }

private slots:
    void init() {
        limitGpuMemory();
        driver_->window().document().clear();
        driver_->window().banner().clear();
        driver_->settle();
    }

    void aVolumeThatIsLongerThanAnyTextureStillShows() {
        driver_->drop({writeBar({20'000, 6, 5})});
        QVERIFY(isBright(colourAt(View::Axial, {35, 10, 0})) && !isBright(colourAt(View::Axial, {-18, 10, 0})));
        QTRY_VERIFY(driver_->window().banner().text().contains("20000 x 6 x 5 voxels do not fit"));
        // CUDA's arrays have the same limit.
        if (!onGpu()) {
            verifyBarIsShownAndSegmented();
        }
    }

    void aVolumeShrinksToTheMemoryThatIsLeft() {
        driver_->drop({writeBar({8, 8, 8})});
        std::ignore = driver_->picture(View::Axial);
        init();
        leave(30e6);
        driver_->drop({writeBar({256, 256, 256})});
        QVERIFY(isBright(colourAt(View::Axial, {35, 10, 0})));
        limitGpuMemory();
        verifyBarIsShownAndSegmented();
    }

    void runningOutOfMemoryCostsTheJobAlone() {
        driver_->trigger("Open the tracking demo");
        driver_->type("seeds", "20");
        driver_->trigger("Keep");
        driver_->select("Live tracts");
        const auto layers = driver_->workspace().scene().layers.size();
        const auto lines = status().lines;
        std::ignore = driver_->picture(View::Axial);
        leave(1000);
        driver_->type("seeds", "100000");
        VERIFY_MENTIONS(status().problem.c_str(), "--gpu-memory");
        QCOMPARE(driver_->workspace().scene().layers.size(), layers);
        limitGpuMemory();
        driver_->trigger("Undo");
        QVERIFY(status().problem.empty() && status().lines == lines && lines > 0);
    }

    void commandsKeepWithinTheLimitWithTheSameResult() {
        const auto run = [&](const std::string& words, const std::string& name) {
            const auto finished =
                runInShell("voxloom " + words + " --force --report report.json -o " + name, scratch(""));
            return finished.status == 0 ? jsonOf(contentsOf(scratch("report.json")).c_str())
                                        : throw std::runtime_error(finished.errors.toStdString());
        };
        for (const auto& [words, limit, device] :
             {std::tuple<std::string, int, QString>{"segment demo:segment --preset nuclei", 4, "cpu"},
              {"reconstruct demo:reconstruct", 24, onGpu() ? "cuda" : "cpu"}}) {
            std::ignore = run(words, "free.nii");
            const auto report = run(words + " --gpu-memory " + std::to_string(limit) + "M", "held.nii");
            QCOMPARE(report["device"].toString(), device);
            QCOMPARE_LE(report["peak_gpu_bytes"].toInteger(), limit << 20);
            QCOMPARE_LT(
                differenceOf(io::readVolume(scratch("held.nii")).volume, io::readVolume(scratch("free.nii")).volume),
                1e-6);
        }
        VERIFY_MENTIONS(runVoxloom({"segment", "demo:segment", "-o", scratch("no.nii"), "--gpu-memory", "lots"}).errors,
                        "--gpu-memory must be a size");
    }

    /// Last, as the window stays on the CPU.
    void afterAFailureTheWorkGoesOnWithTheCpu() {
        driver_->trigger("Open the segmentation demo");
        driver_->trigger("Segment");
        const auto regions = status().segments.value().regions;
        const Scene before = driver_->workspace().scene();
        if (onGpu()) {
            failNextLaunch();
            driver_->type("smooth", "3");
            VERIFY_MENTIONS(driver_->window().banner().text(), "The GPU failed");
            driver_->control<QPushButton>("answer 1").click();
            driver_->trigger("Undo");
        } else {
            driver_->window().viewport().goOnWithCpu();
            driver_->settle();
        }
        QCOMPARE(driver_->control<QLabel>("path").text(), "CPU");
        QVERIFY(driver_->workspace().scene() == before);
        QCOMPARE(status().segments.value().regions, regions);
        QCOMPARE_GT(countWhere(driver_->picture(View::Axial),
                               [](QColor colour) { return colour.saturation() > 60 && colour.value() > 60; }),
                    500);
    }
};

const bool registered = registerSuite<LimitsTest>("limits");

} // namespace
} // namespace voxloom::test::limits_suite

#include "LimitsTest.moc"
