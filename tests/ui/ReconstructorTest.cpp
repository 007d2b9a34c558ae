#include "core/data/Colours.h"
#include "core/io/image/SliceWriter.h"
#include "core/reconstruct/Phantom.h"
#include "tests/support/engine/Tomography.h"
#include "tests/ui/WindowSuite.h"
#include "ui/window/Banner.h"

#include <QCheckBox>
#include <QLineEdit>
#include <QSignalSpy>

namespace voxloom::test::reconstructor_suite {
namespace {

using render::View;

/// From projections to segments and networks, in the real window.
class ReconstructorTest : public WindowSuite {
    Q_OBJECT

    [[nodiscard]] Grid grid() const { return driver_->workspace().grid().value(); }
    /// From the axis, in the slice that opens first.
    [[nodiscard]] int brightnessAt(glm::dvec2 place) const {
        return colourAt(View::Axial, grid().toWorld(glm::dvec3(grid().shape / 2) + glm::dvec3(place, 0))).value();
    }
    [[nodiscard]] Volume saved() {
        QSignalSpy done(&driver_->window().exports(), &ui::Exports::saved);
        driver_->window().exports().saveResult(driver_->workspace().scene().currentVolume()->id, scratch("window.nii"));
        done.wait(60'000);
        return io::readVolume(scratch("window.nii")).volume;
    }

private slots:
    void init() {
        driver_->workspace().edit([](Scene& scene) {
            scene = {};
            scene.view.set("crosshair", false);
        });
        driver_->settle();
    }

    void cleanup() { QCOMPARE(driver_->window().banner().text(), ""); }

    void aConeBeamGoesFromAWrongAxisToSegments() {
        const Spheres beads{{{14, 5, 0}, 6, 0.03}, {{-12, -9, 18}, 4, 0.03}, {{-6, 15, -19}, 4, 0.03}};
        const Scanner scanner{{64, 60}, evenAngles(90, 4), 120, {2, 0}, 4};
        io::writeVolume(scratch("cone.tif"), scanner.scan(beads));
        driver_->workspace().openAs({scratch("cone.tif"), "reconstruct",
                                     parametersOf(operationNamed("reconstruct").parameters,
                                                  scanner.settings() + Settings{"center=30", "tilt=-2"})});
        driver_->settle();
        QCOMPARE_GT(scanner.errorOf(saved(), beads, 30), 0.2);
        driver_->type("center", "33.5");
        // A change of the tilt shows at once from the rows as they were filtered, and is then computed in full.
        driver_->slide("tilt", 0.9);
        VERIFY_NEAR(driver_->selected().recipe.number("tilt"), 4, 0.3);
        QCOMPARE_LT(scanner.errorOf(saved(), beads, 30), 0.05);
        driver_->trigger("Find centre");
        QCOMPARE_LT(scanner.errorOf(saved(), beads, 30), 0.05);
        driver_->trigger("Segment");
        QCOMPARE(driver_->workspace().status(driver_->selected().id).segments.value().regions, 3U);
    }

    void anotherDistanceResizesTheVoxelsInTheSameTexture() {
        const Scanner scanner{{48, 40}, evenAngles(60, 6), 120};
        io::writeVolume(scratch("near.tif"), scanner.scan({{{9, 5, 0}, 6, 0.03}}));
        Workspace& workspace = driver_->workspace();
        workspace.openAs({scratch("near.tif"), "reconstruct",
                          parametersOf(operationNamed("reconstruct").parameters, scanner.settings())});
        driver_->settle();
        const auto before = workspace.status(driver_->selected().id).image.value();
        for (const char* distance : {"90", "110"}) {
            driver_->type("source-object", distance);
        }
        const auto after = workspace.status(driver_->selected().id).image.value();
        QCOMPARE(after.canvas, before.canvas);
        VERIFY_NEAR(after.volume->grid.spacing().x / before.volume->grid.spacing().x, 1.1, 1e-6);
        const Volume alone =
            reconstructOn(engine(), scratch("near.tif"), scanner.settings() + Settings{"source-object=110"}).volume;
        QCOMPARE_LT(differenceOf(saved(), alone), 1e-4);
        QVERIFY(after.volume->grid.matches(alone.grid));
    }

    void iterationsShowAsTheyRunAndCanBeStopped() {
        const Scanner scanner{{48, 4}, evenAngles(12, 15)};
        io::writeVolume(scratch("few.tif"), scanner.scan(nestedSpheres(20)));
        Workspace& workspace = driver_->workspace();
        const Settings settings = scanner.settings() + Settings{"center=23.5", "method=sirt"};
        workspace.openAs(
            {scratch("few.tif"), "reconstruct",
             parametersOf(operationNamed("reconstruct").parameters, settings + Settings{"iterations=100000"})});
        QTRY_VERIFY_WITH_TIMEOUT(workspace.scene().selected != 0 &&
                                     workspace.status(workspace.scene().selected).residuals.size() > 3,
                                 30'000);
        QTRY_VERIFY(driver_->control<QWidget>("residuals").isVisible());
        // Meanwhile the task paints further iterations, which the window has not shown.
        QTest::qSleep(500);
        driver_->trigger("Stop iterating");
        const auto residuals = workspace.status(workspace.scene().selected).residuals;
        QCOMPARE(driver_->selected().recipe.integer("iterations"), std::ssize(residuals));
        QVERIFY(residuals.size() < 100'000 && residuals.back() < 0.3 * residuals.front());
        const Settings stopped{"iterations=" + std::to_string(residuals.size())};
        QCOMPARE_LT(differenceOf(saved(), reconstructOn(engine(), scratch("few.tif"), settings + stopped).volume),
                    1e-5);
    }

    void theDemoGoesFromProjectionsToSegmentsWithoutCopies() {
        const Device& device = *driver_->workspace().backend().device;
        const auto before = device.downloadedBytes();
        driver_->trigger("Open the reconstruction demo");
        VERIFY_NEAR(driver_->control<QLineEdit>("center").text().toDouble(), reconstruct::demoCentre, 0.1);
        driver_->choose("show", "projections");
        QCOMPARE(grid().shape, glm::ivec3(192, 96, 240));
        QCOMPARE_GT(brightnessAt({-90, 0}), brightnessAt({20, 0}) + 20);
        driver_->choose("show", "attenuation");
        QCOMPARE_LT(brightnessAt({-90, 0}), brightnessAt({20, 0}) - 20);
        driver_->choose("show", "volume");

        // Just within the first grain's wall, on the side that a centre too far right draws in.
        const auto [centre, radius] = reconstruct::demoGrains().front();
        const auto sharpness = [&] {
            return std::min(brightnessAt({centre.x, centre.y - radius + 2}),
                            brightnessAt({centre.x, centre.y + radius - 2}));
        };
        const int sharp = sharpness();
        QCOMPARE_GT(sharp, 200);
        driver_->slide("center", 0.85);
        QCOMPARE_LT(sharpness(), sharp - 80);
        driver_->slide("center", 0.5125);
        VERIFY_NEAR(sharpness(), sharp, 20);

        driver_->control<QCheckBox>("remove-stripes").click();
        driver_->trigger("Segment");
        QCOMPARE(driver_->workspace().status(driver_->selected().id).segments.value().regions,
                 reconstruct::demoGrains().size());
        // The segments follow the volume.
        driver_->select("Grains");
        driver_->type("size", "12");
        driver_->type("offset", "24,-18");
        QCOMPARE_LT(
            driver_->workspace().status(driver_->workspace().scene().currentSegments()->id).segments.value().regions,
            5U);
        if (path() == render::ComputePath::Interop) {
            QCOMPARE_LT(device.downloadedBytes() - before, 192U * 192 * 96 / 10);
        }
    }

    void theWindowSavesWhatTheCommandComputes() {
        driver_->trigger("Open the reconstruction demo");
        driver_->type("binning", "2");
        driver_->choose("filter", "hann");
        for (const std::string method : {"direct", "fourier"}) {
            driver_->choose("method", method.c_str());
            const auto expected = reconstructOn(engine(), reconstruct::demoScanPath,
                                                {"center=auto", "binning=2", "filter=hann", "method=" + method})
                                      .volume;
            QCOMPARE_LT(differenceOf(saved(), expected), 1e-5);
        }
    }

    void aLargeScanShowsASliceFirstAndCanBeTraced() {
        // A rod along the axis of rotation, in more values than are read at once.
        const Grid scan{{64, 1300, 256}, glm::dmat4(1), "µm"};
        const auto writer = io::openSliceWriter(scratch("rod.mrc"), {scan}, {});
        const auto sinogram = sinogramOf({{0.05, {4, 4}, {10, -8}}}, 64, evenAngles(256, 180.0 / 256), 32);
        std::string angles;
        for (int view = 0; view < 256; ++view) {
            for (int row = 0; row < scan.shape.y; ++row) {
                writer->append(std::as_bytes(sinogram.stored<float>().subspan(64 * view, 64)));
            }
            angles += std::to_string(view * 180.0 / 256) + "\n";
        }
        writer->commit();
        io::writeText(scratch("rod.tlt"), angles);
        bool wasEarly = false;
        const auto watch = connect(&driver_->window().viewport(), &ui::Viewport::changed, [&] {
            const auto images = driver_->workspace().drawList().images;
            driver_->window().viewport().makeCurrent();
            // With all the rows read, the planes through the middle would reach the first slices too.
            wasEarly = wasEarly ||
                       (!images.empty() && driver_->viewer().valueAt(*images.front().volume, {42, 24, 650}) > 0.04 &&
                        driver_->viewer().valueAt(*images.front().volume, {32, 32, 5}) == 0);
        });
        driver_->drop({scratch("rod.mrc")});
        disconnect(watch);
        QVERIFY(wasEarly);
        driver_->type("slices", "600:660");
        driver_->trigger("Trace");
        driver_->click(View::Axial, grid().toWorld({42, 24, 30}));
        const auto total = totalOf(driver_->workspace().status(driver_->selected().id).network->whole->branches);
        VERIFY_NEAR(total.length / grid().smallestSpacing(), 57.0, 5.0);
        VERIFY_NEAR(total.meanRadius / grid().smallestSpacing(), 4.0, 0.4);
    }
};

const bool registered = registerSuite<ReconstructorTest>("reconstructor");

} // namespace
} // namespace voxloom::test::reconstructor_suite

#include "ReconstructorTest.moc"
