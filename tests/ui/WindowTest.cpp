#include "core/base/Text.h"
#include "core/io/streamlines/StreamlineFile.h"
#include "core/track/Phantom.h"
#include "tests/support/Program.h"
#include "tests/support/Synthetic.h"
#include "tests/ui/WindowSuite.h"
#include "ui/tables/Statistics.h"
#include "ui/window/Banner.h"

#include <QCheckBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QToolButton>

namespace voxloom::test::window_suite {
namespace {

using render::ComputePath;
using render::View;

/// The real window on the phantom, on the CPU or by the variant's compute path.
class WindowTest : public WindowSuite {
    Q_OBJECT

    [[nodiscard]] Streamlines lines() { return driver_->savedLines(scratch("window.tck")); }
    [[nodiscard]] std::uint64_t count() const {
        return driver_->workspace().status(driver_->workspace().scene().currentLines()->id).lines;
    }

    /// The share of the lines that run mostly along an axis.
    static double shareAlong(const Streamlines& lines, glm::dvec3 axis) {
        double along = 0;
        for (std::size_t number = 0; number < lines.count(); ++number) {
            along += angleBetween(lines.line(number).back() - lines.line(number).front(), axis) < 15 ? 1 : 0;
        }
        return along / static_cast<double>(lines.count());
    }

private slots:
    /// Each test starts from a fresh demo, whose fit is still in the cache, with only the lines showing in 3D.
    void init() {
        driver_->workspace().edit([](Scene& scene) { scene = {}; });
        driver_->settle();
        QVERIFY(driver_->control<QFrame>("welcome").isVisible());
        driver_->trigger("Open the tracking demo");
        driver_->trigger("Reset views");
        driver_->choose("planes", "none");
        driver_->type("seeds", "500");
    }

    void cleanup() { QCOMPARE(driver_->window().banner().text(), ""); }

    void aClickSeedsAndADragMovesTheSeed() {
        driver_->click(View::Axial, {20, 0, 0});
        QCOMPARE_LT(glm::distance(pointOf(driver_->selected().recipe.numbers("seed-sphere")), glm::dvec3(20, 0, 0)),
                    0.5);
        QCOMPARE(lines().count(), 500U);
        QCOMPARE_GT(shareAlong(lines(), {1, 0, 0}), 0.95);
        const auto red = driver_->picture(View::Space);
        QVERIFY(countWhere(red, isRed) > 1500 && countWhere(red, isGreen) < 150);
        QVERIFY(isRed(colourAt(View::Space, {-15, 0, 0})));
        VERIFY_MENTIONS(driver_->control<QLabel>("count").text(), "500 lines");
        VERIFY_MENTIONS(driver_->control<QLabel>("summary").text(), "left the mask");

        driver_->drag(driver_->pixelOf(View::Axial, {20, 0, 0}), driver_->pixelOf(View::Axial, {0, -20, 0}));
        QCOMPARE_GT(shareAlong(lines(), {0, 1, 0}), 0.95);
        const auto green = driver_->picture(View::Space);
        QVERIFY(countWhere(green, isGreen) > 1500 && countWhere(green, isRed) < 150);

        // In 3D the seed follows the pointer, and elsewhere a drag turns the view.
        const QPoint target = driver_->pixelOf(View::Space, {0, -20, 0}) + QPoint(30, -20);
        driver_->drag(driver_->pixelOf(View::Space, {0, -20, 0}), target);
        const auto seed = driver_->selected().recipe.numbers("seed-sphere");
        QCOMPARE_LE((driver_->pixelOf(View::Space, pointOf(seed)) - target).manhattanLength(), 3);
        driver_->drag(target + QPoint(-150, 120), target + QPoint(-80, 120));
        QCOMPARE(driver_->selected().recipe.numbers("seed-sphere"), seed);
        QCOMPARE_GT((driver_->pixelOf(View::Space, pointOf(seed)) - target).manhattanLength(), 10);
    }

    void aSliderRetracksAndAnEmptyResultSaysWhy() {
        driver_->click(View::Axial, {20, 0, 0});
        const int before = countWhere(driver_->picture(View::Space), isRed);
        driver_->slide("min-length", 0.95);
        QCOMPARE_GT(driver_->selected().recipe.number("min-length"), 100);
        QCOMPARE(count(), 0U);
        QCOMPARE_LT(countWhere(driver_->picture(View::Space), isRed), before / 10);
        VERIFY_MENTIONS(driver_->control<QLabel>("summary").text(), "shorter than the minimum length");
        QTest::mouseClick(&driver_->control<QToolButton>("min-length reset"), Qt::LeftButton);
        driver_->settle();
        QCOMPARE(countWhere(driver_->picture(View::Space), isRed), before);
    }

    void linesCrossToTheHostOnlyOnThePathWithCopies() {
        driver_->type("seeds", "3000");
        driver_->click(View::Axial, {20, 0, 0});
        const Device& device = *driver_->workspace().backend().device;
        const auto before = device.downloadedBytes();
        driver_->drag(driver_->pixelOf(View::Axial, {20, 0, 0}), driver_->pixelOf(View::Axial, {-20, 0, 0}));
        driver_->slide("step", 0.2);
        driver_->trigger("Add sphere");
        driver_->drag(driver_->pixelOf(View::Axial, {-26, 0, 0}), driver_->pixelOf(View::Axial, {0, 0, 0}));
        QCOMPARE_GT(count(), 1000U);
        const auto crossed = device.downloadedBytes() - before;
        qInfo("%llu bytes crossed to the host", static_cast<unsigned long long>(crossed));
        // Counts cross on every path. One frame's lines are over 2 MB, and even their offsets 24 kB.
        QVERIFY(path() == ComputePath::Copies ? crossed > 2'000'000 : crossed < 8000);
    }

    void theWindowAndTheCommandLineWriteTheSameLines() {
        driver_->click(View::Axial, {3, 1, 0});
        driver_->type("max-angle", "35");
        const auto sphere = driver_->selected().recipe.text("seed-sphere");
        driver_->click(View::Axial, {12, 0, 0}, Qt::ControlModifier);
        driver_->trigger("Add box");
        const auto box = regionText(driver_->selected().recipe);
        driver_->select("Live tracts");
        for (const std::string algorithm : {"tensor", "prob", "ptt", "opdt-boot"}) {
            driver_->choose("algorithm", algorithm.c_str());
            const auto run = runVoxloom({"track", track::phantomPath, "-o", scratch("command.tck"), "--force",
                                         "--device", onGpu() ? "cuda" : "cpu", "--algorithm", algorithm, "--seeds",
                                         "500", "--seed-sphere", sphere, "--max-angle", "35", "--include", box});
            QVERIFY2(run.status == 0, qPrintable(run.errors));
            QVERIFY(count() > 0 && count() < 500);
            QVERIFY2(lines().points == io::readStreamlines(scratch("command.tck")).points, algorithm.c_str());
        }
    }

    void keptBundlesStayAndAreMeasured() {
        driver_->click(View::Axial, {20, 0, 0});
        driver_->trigger("Keep");
        driver_->select("Bundle");
        driver_->click(View::Axial, {0, 20, 0});
        QCOMPARE(driver_->selected().name, "Live tracts");
        const QColor kept = colourAt(View::Space, {-20, 0, 0});
        QVERIFY(kept.red() > kept.green() && kept.green() > kept.blue() && !isRed(kept) && isBright(kept));
        driver_->select("Bundle");
        QCOMPARE_GT(shareAlong(lines(), {1, 0, 0}), 0.95);

        driver_->trigger("Statistics");
        const auto& bundles = driver_->window().findChild<ui::Statistics*>()->bundles();
        QTRY_COMPARE_WITH_TIMEOUT(bundles.size(), 2U, 60'000);
        QCOMPARE(bundles[1].count, 500U);
        VERIFY_NEAR(bundles[1].length.mean, meanLengthOf(lines()), 1e-6);
        // Outside the crossing, the phantom's tensor has an FA of 0.8.
        VERIFY_NEAR(bundles[1].profiles.at(0).along.at(25).mean, 0.8, 0.02);
        driver_->trigger("Statistics");
        driver_->trigger("Remove");
        QVERIFY(!isBright(colourAt(View::Space, {-20, 0, 0})));
    }

    void regionsFilterALoadedTractogramAsTheyMove() {
        driver_->type("seeds", "4000");
        const auto all = driver_->savedLines(scratch("all.trx"));
        driver_->select("Phantom");
        driver_->trigger("Remove");
        driver_->drop({scratch("all.trx")});
        QCOMPARE(count(), all.count());
        driver_->trigger("Add sphere");
        driver_->type("centre", "20,0,0");
        QCOMPARE_GT(shareAlong(lines(), {1, 0, 0}), 0.9);
        driver_->drag(driver_->pixelOf(View::Axial, {20, 0, 0}), driver_->pixelOf(View::Axial, {0, 20, 0}));
        QCOMPARE_GT(shareAlong(lines(), {0, 1, 0}), 0.9);
        const auto included = count();
        driver_->choose("role", "exclude");
        QCOMPARE(count(), all.count() - included);
    }

    void slicesStepZoomPanAndWindow() {
        const QPoint centre = driver_->pixelOf(View::Axial, {0, 0, 0});
        // The subject's right is on the left of the screen.
        QCOMPARE_LT(driver_->pixelOf(View::Axial, {20, 0, 0}).x(), centre.x());
        driver_->wheel(centre, -7);
        QCOMPARE(driver_->workspace().scene().cursor.z, -14.0);
        QVERIFY(!isBright(colourAt(View::Axial, {15, 3, -14})) && isBright(colourAt(View::Axial, {21, 21, -14})));
        const QPoint spot = driver_->pixelOf(View::Axial, {21, 21, -14});
        driver_->wheel(spot, 2, Qt::ControlModifier);
        // The spot is rounded to a pixel along each axis.
        QCOMPARE_LE((driver_->pixelOf(View::Axial, {21, 21, -14}) - spot).manhattanLength(), 2);
        QVERIFY(driver_->pixelOf(View::Axial, {0, 0, 0}) != centre);
        driver_->drag(spot, spot + QPoint(40, 20), Qt::MiddleButton);
        QCOMPARE_LE((driver_->pixelOf(View::Axial, {21, 21, -14}) - spot - QPoint(40, 20)).manhattanLength(), 2);
        VERIFY_MENTIONS(driver_->control<QLabel>("read-out").text(), "-14 mm     voxel 3");

        const int bright = countWhere(driver_->picture(View::Coronal), isBright);
        driver_->drag(centre, centre + QPoint(0, 260), Qt::RightButton);
        QCOMPARE_LT(countWhere(driver_->picture(View::Coronal), isBright), bright * 3 / 4);
        QTest::mouseDClick(&driver_->window().viewport(), Qt::LeftButton, {}, centre);
        QCOMPARE(driver_->viewer().cameras().areaOf(View::Axial).size, driver_->viewer().cameras().size());
        QTest::mouseDClick(&driver_->window().viewport(), Qt::LeftButton, {}, centre);
    }

    void anImageOnAnotherGridOverlaysInPlace() {
        Grid grid = centredGrid({40, 30, 20}, {-1.5, 2.5, 3});
        std::swap(grid.voxelToWorld[0], grid.voxelToWorld[1]);
        std::swap(grid.shape.x, grid.shape.y);
        driver_->drop({writeImage(scratch("blob.nii"), grid, 1, [](glm::dvec3 at, int) {
            return glm::distance(at, glm::dvec3(20, 20, 0)) < 6 ? 100 : 0;
        })});
        QCOMPARE_GT(colourAt(View::Axial, {20, 20, 0}).lightness(), 150);
        QCOMPARE_LT(colourAt(View::Axial, {20, 29, 0}).lightness(), 40);
        QCOMPARE_LT(colourAt(View::Axial, {-26, -26, 0}).lightness(), 40);
    }

    void eachLookChangesThePictureAsItShould() {
        driver_->click(View::Axial, {20, 0, 0});
        driver_->type("seeds", "12");
        const int thin = countWhere(driver_->picture(View::Space), isRed);
        driver_->choose("style", "tubes");
        driver_->type("tube-radius", "1.5");
        const auto tubes = driver_->picture(View::Space);
        QCOMPARE_GT(countWhere(tubes, isRed), 1.3 * thin);
        driver_->control<QCheckBox>("occlusion").click();
        driver_->settle();
        QCOMPARE_LT(countWhere(driver_->picture(View::Space), isBright), countWhere(tubes, isBright));
        driver_->type("opacity", "0.01");
        QVERIFY(colourAt(View::Space, {-15, 0, 0}).red() > 16 && colourAt(View::Space, {-15, 0, 0}).red() < 70);
        driver_->type("opacity", "1");
        // Viridis is yellow at the FA of a single bundle.
        driver_->choose("colour-by", "map");
        QCOMPARE_GT(
            countWhere(driver_->picture(View::Space),
                       [](QColor colour) { return colour.hue() > 45 && colour.hue() < 70 && isBright(colour); }),
            1000);
        driver_->choose("colour-by", "length");
        QCOMPARE_GT(
            countWhere(driver_->picture(View::Space),
                       [](QColor colour) { return colour.hue() > 160 && colour.hue() < 210 && colour.value() > 60; }),
            1000);
    }

    void glyphsShowBothFibresOfTheCrossing() {
        driver_->type("min-length", "500");
        driver_->select("Phantom");
        driver_->type("opacity", "0");
        driver_->click(View::Axial, {30, 30, 0}, Qt::ControlModifier);
        driver_->wheel(driver_->pixelOf(View::Axial, {2, 2, 0}), 18, Qt::ControlModifier);
        for (const auto* glyphs : {"peaks", "odfs"}) {
            driver_->choose("glyphs", glyphs);
            QVERIFY2(isRed(colourAt(View::Axial, {2.33, 2, 0})) && isGreen(colourAt(View::Axial, {2, 2.33, 0})),
                     glyphs);
            QVERIFY2(!isBright(colourAt(View::Axial, {2.4, 2.4, 0})), glyphs);
        }
    }

    void badFilesAreNamedAndTheWindowCarriesOn() {
        const auto scan = writeScan(scratch("scan.nii.gz"), track::makePhantom());
        io::writeText(scratch("cut.nii.gz"), contentsOf(scan).substr(0, 5000));
        io::writeText(scratch("short.bval"), "0 0 2000");
        const std::vector<std::pair<std::vector<Path>, QString>> cases{
            {{scratch("missing.nii")}, "missing.nii does not exist"},
            {{scratch("cut.nii.gz")}, "cut.nii.gz is truncated"},
            {{scan, scratch("short.bval")}, "short.bval has 3 values, but scan.nii.gz has 50 volumes"}};
        for (const auto& [files, cause] : cases) {
            driver_->drop(files);
            VERIFY_MENTIONS(driver_->window().banner().text(), cause);
            driver_->control<QPushButton>("dismiss").click();
        }
        driver_->type("step", "-3");
        VERIFY_MENTIONS(driver_->window().banner().text(), "Step must be");
        driver_->control<QPushButton>("dismiss").click();
        QCOMPARE(driver_->workspace().scene().layers.size(), 2U);
        driver_->settle();
        driver_->click(View::Axial, {20, 0, 0});
        QCOMPARE(count(), 500U);
    }

    void wrongGradientsAreFixedUnlessTheBannerIsToldNotTo() {
        auto phantom = track::makePhantom();
        for (auto& gradient : phantom.gradients) {
            std::swap(gradient.direction.x, gradient.direction.y);
        }
        driver_->drop({writeScan(scratch("swapped.nii"), phantom)});
        VERIFY_MENTIONS(driver_->window().banner().text(), "Turn off “Fix b-vectors”");
        driver_->click(View::Axial, {20, 0, 0});
        QCOMPARE_GT(shareAlong(lines(), {1, 0, 0}), 0.95);
        driver_->control<QPushButton>("answer 1").click();
        driver_->settle();
        VERIFY_MENTIONS(driver_->window().banner().text(), "kept as they are given");
        driver_->dismissWarning();
    }

    void loadingCanBeCancelled() {
        const auto scene = driver_->workspace().scene();
        driver_->workspace().open({writeScan(scratch("cancelled.nii.gz"), track::makePhantom())});
        auto& cancel = driver_->control<QPushButton>("cancel");
        // Clicked as soon as it shows, however fast the machine.
        const auto clicking = connect(&driver_->window().viewport(), &ui::Viewport::changed, &cancel, [&] {
            if (cancel.isVisible()) {
                cancel.click();
            }
        });
        driver_->settle();
        disconnect(clicking);
        QVERIFY(driver_->workspace().scene() == scene);
        QVERIFY(!cancel.isVisible());
    }

    void aScreenshotShowsTheViews() {
        driver_->click(View::Axial, {20, 0, 0});
        driver_->window().exports().saveScreenshot(scratch("shot.png"));
        QTRY_VERIFY_WITH_TIMEOUT(std::filesystem::exists(scratch("shot.png")), 60'000);
        const QImage shot(scratch("shot.png").c_str());
        QCOMPARE(shot.size(), driver_->window().viewport().grabFramebuffer().size());
        QVERIFY(
            isRed(shot.pixelColor(driver_->pixelOf(View::Space, {-15, 0, 0}) * driver_->window().devicePixelRatio())));
    }
};

const bool registered = registerSuite<WindowTest>("window");

} // namespace
} // namespace voxloom::test::window_suite

#include "WindowTest.moc"
