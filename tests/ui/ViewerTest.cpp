#include "core/io/OutputFile.h"
#include "core/io/image/VolumeFile.h"
#include "core/segment/Nuclei.h"
#include "tests/support/Program.h"
#include "tests/support/engine/Segmenting.h"
#include "tests/ui/WindowSuite.h"
#include "ui/panel/CurvePlot.h"
#include "ui/window/Banner.h"

#include <QDialog>
#include <QLabel>
#include <QLineEdit>
#include <QSignalSpy>
#include <QTableView>

namespace voxloom::test::viewer_suite {
namespace {

using render::View;

constexpr glm::ivec3 shape{61, 41, 41};
// Two balls of radius 9 that touch, and one of radius 5 apart from them, all in the slice that opens first.
constexpr glm::dvec3 left{14, 14, 20};
constexpr glm::dvec3 right{30, 14, 20};
constexpr glm::dvec3 lone{50, 30, 20};

double balls(glm::ivec3 voxel) {
    const auto cone = [&](glm::dvec3 centre, double radius) {
        return 1 - glm::distance(glm::dvec3(voxel), centre) / radius;
    };
    const double height = std::max({cone(left, 9), cone(right, 9), 0.5 * cone(lone, 5)});
    return height > 0 ? 100 + 100 * height : 0;
}

bool isColoured(QColor colour) {
    return colour.value() > 60 && colour.hsvSaturation() > 25;
}

/// Volumes and their segments in the real window.
class ViewerTest : public WindowSuite {
    Q_OBJECT

    [[nodiscard]] const LabelOutcome& outcome() const {
        return driver_->workspace().status(driver_->workspace().scene().currentSegments()->id).segments.value();
    }

    void open(const std::string& name, const Volume& volume, int channels = 1) {
        io::writeVolume(scratch(name), volume, channels);
        driver_->drop({scratch(name)});
        driver_->trigger("Reset views");
    }

    void segmentBalls() {
        open("balls.nii", volumeOf(shape, balls, DataType::UInt8));
        driver_->trigger("Segment");
        driver_->choose("preset", "none");
        driver_->type("threshold", "50");
    }

    void save(const std::string& part, const std::string& name) {
        QSignalSpy saved(&driver_->window().exports(), &ui::Exports::saved);
        driver_->window().exports().saveResult(driver_->workspace().scene().currentSegments()->id, scratch(name), part);
        QVERIFY(saved.wait(60'000));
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

    void aClickBesideTheImageLeavesItsLastSliceShown() {
        open("ramp.nii", volumeOf({40, 64, 40}, [](glm::ivec3 voxel) { return voxel.y; }));
        for (const double x : {-3, 42}) {
            driver_->click(View::Axial, {x, 32, 20});
            QCOMPARE_GT(colourAt(View::Sagittal, {x, 50, 10}).value(), 100);
        }
    }

    void slidersAndAClickWorkOnTheDemoWithoutCopies() {
        driver_->trigger("Open the segmentation demo");
        const auto nuclei = segment::demoNuclei();
        QCOMPARE(outcome().regions, nuclei.size());
        const Device& device = *driver_->workspace().backend().device;
        const auto before = device.downloadedBytes();
        driver_->slide("threshold", 0.5);
        QCOMPARE_GT(outcome().threshold.value(), 100);
        const auto floods = outcome().floods;
        const auto earlier = outcome().regions;
        driver_->slide("depth", 0.99);
        QCOMPARE(outcome().floods, floods);
        QCOMPARE_LE(outcome().regions, earlier);
        driver_->choose("threshold method", "otsu");
        QCOMPARE_LT(outcome().regions, nuclei.size() - 3);
        driver_->click(View::Axial, nuclei.front().centre);
        QCOMPARE(outcome().selected.size(), 1U);
        // All these steps together move less than a tenth of a byte for each voxel: counts, and the basins' tree.
        const auto voxels = driver_->workspace().grid()->voxelCount();
        if (path() == render::ComputePath::Interop) {
            QCOMPARE_LT(device.downloadedBytes() - before, voxels / 10);
        } else if (path() == render::ComputePath::Copies) {
            QCOMPARE_GT(device.downloadedBytes() - before, 4 * voxels);
        }
    }

    void theWindowSavesWhatTheCommandLineWrites() {
        driver_->trigger("Open the segmentation demo");
        driver_->type("depth", "0.05");
        save("output", "window.nii");
        save("table", "window.csv");
        const auto run =
            runVoxloom({"segment", segment::nucleiPath, "-o", scratch("command.nii"), "--table", scratch("command.csv"),
                        "--preset", "nuclei", "--depth", "0.05", "--device", "cpu"});
        QVERIFY2(run.status == 0, qPrintable(run.errors));
        QVERIFY(contentsOf(scratch("window.nii")) == contentsOf(scratch("command.nii")));
        QCOMPARE(contentsOf(scratch("window.csv")), contentsOf(scratch("command.csv")));
    }

    void mergingRecoloursTheViews() {
        segmentBalls();
        const auto hueAt = [&](View view, glm::dvec3 point) { return colourAt(view, point).hsvHue(); };
        QCOMPARE(outcome().regions, 3U);
        QVERIFY(isColoured(colourAt(View::Axial, left)) && isColoured(colourAt(View::Space, lone)));
        QCOMPARE_GT(std::abs(hueAt(View::Axial, left) - hueAt(View::Axial, right)), 10);
        VERIFY_NEAR(hueAt(View::Space, lone), hueAt(View::Axial, lone), 8);
        driver_->choose("merge", "depth");
        driver_->type("depth", "90");
        QCOMPARE(outcome().regions, 2U);
        VERIFY_NEAR(hueAt(View::Axial, left), hueAt(View::Axial, right), 3);
        driver_->choose("style", "outlined");
        QVERIFY(!isColoured(colourAt(View::Axial, left)));
        QCOMPARE_GT(countWhere(driver_->picture(View::Axial),
                               [](QColor colour) { return colour.value() > 150 && colour.hsvSaturation() > 80; }),
                    300);
        driver_->type("threshold", "500");
        VERIFY_MENTIONS(driver_->control<QLabel>("summary").text(), "no voxel is within the threshold");
    }

    void regionsAreJoinedSplitAndHiddenByHand() {
        segmentBalls();
        driver_->click(View::Space, lone);
        QCOMPARE(outcome().selected, std::vector{3U});
        VERIFY_NEAR(glm::distance(driver_->workspace().scene().cursor, lone), 4.5, 1.0);
        driver_->workspace().edit([](Scene& scene) { scene.cursor = left; });
        driver_->settle();
        driver_->click(View::Axial, left, Qt::ControlModifier);
        QCOMPARE(outcome().selected, std::vector({1U, 3U}));
        driver_->trigger("Join");
        driver_->type("threshold", "60");
        QCOMPARE(outcome().regions, 2U);
        driver_->trigger("Split");
        QCOMPARE(outcome().regions, 3U);

        driver_->click(View::Axial, lone);
        driver_->trigger("Isolate");
        QVERIFY(!isColoured(colourAt(View::Axial, left)) && colourAt(View::Space, left).value() < 30 &&
                isBright(colourAt(View::Space, lone)));
        save("masked-map", "lone.nii");
        QCOMPARE(statisticsOf(io::readVolume(scratch("lone.nii")).volume).max, 150.0);
        save("surfaces", "lone.obj");
        QCOMPARE(QString(contentsOf(scratch("lone.obj")).c_str()).count("\no "), 1);
        driver_->trigger("Show all");
        driver_->trigger("Hide");
        QVERIFY(isColoured(colourAt(View::Axial, left)) && colourAt(View::Space, lone).value() < 30);
    }

    void theTableIsLinkedToTheViews() {
        segmentBalls();
        auto& list = driver_->control<QTableView>("region list");
        QTRY_COMPARE(list.model()->index(2, 4).data().toString(), "50, 30, 20");
        driver_->click(View::Axial, right);
        QTRY_VERIFY(list.selectionModel()->isRowSelected(1));
        const auto cell = list.visualRect(list.model()->index(2, 1)).center();
        QTest::mouseClick(list.viewport(), Qt::LeftButton, {}, cell);
        driver_->settle();
        QCOMPARE(outcome().selected, std::vector{3U});
        QVERIFY(driver_->workspace().scene().cursor == lone);
        QTest::mouseDClick(list.viewport(), Qt::LeftButton, {}, cell);
        QTest::mouseRelease(list.viewport(), Qt::LeftButton, {}, cell);
        QTest::keyClicks(list.findChild<QLineEdit*>(), "small one");
        QTest::keyClick(list.findChild<QLineEdit*>(), Qt::Key_Return);
        driver_->settle();
        driver_->type("regions", "2");
        QTRY_COMPARE(list.model()->index(1, 1).data().toString(), "small one");
    }

    void longNumbersAreShownWhole() {
        open("faint.nii", volumeOf(shape, [](glm::ivec3 voxel) { return 1.23456e-7 * (balls(voxel) - 300); }));
        driver_->trigger("Segment");
        driver_->choose("preset", "none");
        driver_->type("threshold", "-3.14159e-5");
        auto& box = driver_->control<QLineEdit>("threshold");
        QCOMPARE(box.text(), "-3.1416e-05");
        QCOMPARE(box.cursorPositionAt({box.width() - 4, box.height() / 2}), box.text().size());
        QCOMPARE(box.visibleRegion().boundingRect(), box.rect());
        const auto& list = driver_->control<QTableView>("region list");
        const auto highest = [&] { return list.model()->index(0, 8).data().toString(); };
        QTRY_COMPARE(highest(), "-1.2346e-05");
        QCOMPARE_GT(list.columnWidth(8), list.fontMetrics().horizontalAdvance(highest()) + 4);
    }

    void aMarkerChangesOnlyTheRegionsThatItTouches() {
        segmentBalls();
        const QColor before = colourAt(View::Axial, lone + glm::dvec3(2, 2, 0));
        driver_->trigger("Mark object");
        driver_->drag(driver_->pixelOf(View::Axial, left), driver_->pixelOf(View::Axial, right));
        QCOMPARE(outcome().regions, 2U);
        QCOMPARE(colourAt(View::Axial, lone + glm::dvec3(2, 2, 0)), before);
        driver_->trigger("Mark background");
        driver_->click(View::Axial, lone);
        QCOMPARE(outcome().regions, 1U);
    }

    void regionsFollowPaintedMarkers() {
        segmentBalls();
        driver_->choose("unmarked", "flood");
        driver_->trigger("Mark object");
        driver_->drag(driver_->pixelOf(View::Axial, left - glm::dvec3(4, 0, 0)),
                      driver_->pixelOf(View::Axial, left + glm::dvec3(4, 0, 0)));
        QCOMPARE(outcome().regions, 1U);
        QVERIFY(isColoured(colourAt(View::Space, right)) && colourAt(View::Space, lone).value() < 30);
        driver_->click(View::Axial, lone);
        QCOMPARE(outcome().regions, 2U);
        driver_->trigger("Mark background");
        driver_->click(View::Axial, right);
        QVERIFY(!isColoured(colourAt(View::Axial, right + glm::dvec3(4, 4, 0))) &&
                isColoured(colourAt(View::Axial, left + glm::dvec3(4, 4, 0))));
        driver_->trigger("Erase");
        driver_->click(View::Axial, lone);
        QCOMPARE(outcome().regions, 1U);
    }

    void eachRenderingShowsTheVolume() {
        open("signed.nii", volumeOf(shape, [](glm::ivec3 voxel) { return balls(voxel) - 1000; }, DataType::Int16));
        QVERIFY(isBright(colourAt(View::Axial, left + glm::dvec3(1, 1, 0))) &&
                colourAt(View::Axial, {45, 8, 20}).value() < 5);
        QCOMPARE_GT(colourAt(View::Space, lone).value(), 70);
        driver_->type("level", "-900");
        driver_->type("window", "200");
        driver_->choose("transfer-preset", "densest");
        QCOMPARE_LT(colourAt(View::Space, lone).value(), 30);
        auto* plot = dynamic_cast<ui::CurvePlot*>(&driver_->control<QWidget>("transfer"));
        QTest::mouseClick(plot, Qt::LeftButton, {}, plot->pixelOf(0.6, 0.95).toPoint());
        QTest::mouseClick(plot, Qt::LeftButton, {}, plot->pixelOf(0.3, 0).toPoint());
        driver_->settle();
        QCOMPARE_GT(colourAt(View::Space, lone).value(), 70);

        driver_->choose("rendering", "maximum");
        VERIFY_NEAR(colourAt(View::Space, lone).red(), 190, 14);
        driver_->choose("rendering", "isosurface");
        driver_->type("surface-level", "-870");
        QCOMPARE_GT(colourAt(View::Space, lone).value(), 100);
        driver_->type("surface-level", "-840");
        QVERIFY(colourAt(View::Space, lone).value() < 30 && colourAt(View::Space, right).red() > 180);
        driver_->type("crop-x-to", "32");
        // One of the box's edges, which are dimmer than the surface, may cross there.
        QVERIFY(colourAt(View::Space, right).red() < 150 && colourAt(View::Space, left).red() > 180);
    }

    void aModelIsHiddenOnlyWhereTheVolumeIsInFront() {
        open("balls.nii", volumeOf(shape, balls, DataType::UInt8));
        // Backbones across the line of sight: one before the left ball, and one through the middle of the right.
        const auto projection = driver_->viewer().cameras().projection(View::Space);
        const glm::dvec3 before = left - 13.0 * projection.rayAt(projection.toPixel(left)).direction;
        QString atoms;
        for (int number = 0; number < 4; ++number) {
            const glm::dvec3 at = (number < 2 ? before : right) + glm::dvec3(0, 0, number % 2 == 0 ? -2 : 2);
            atoms += QString::asprintf("ATOM  %5d  CA  ALA A%4d    %8.3f%8.3f%8.3f  1.00  0.00           C\n", number,
                                       number, at.x, at.y, at.z);
        }
        io::writeText(scratch("model.pdb"), atoms.toStdString());
        driver_->drop({scratch("model.pdb")});
        driver_->choose("colour-by", "model");
        driver_->type("tube-radius", "1.5");
        driver_->select("balls");
        for (const auto* rendering : {"composite", "isosurface"}) {
            driver_->choose("rendering", rendering);
            driver_->type("surface-opacity", "1");
            QVERIFY2(isColoured(colourAt(View::Space, before)) && !isColoured(colourAt(View::Space, right)), rendering);
        }
        driver_->type("surface-opacity", "0.3");
        QVERIFY(isColoured(colourAt(View::Space, right)));
    }

    void channelsShowTogetherAndKeepOneTime() {
        auto series = Volume::zeros({shape, glm::dmat4(1), "µm"}, 4, DataType::UInt16);
        for (std::size_t index = 0; index < series.grid.voxelCount(); ++index) {
            const auto near = [&](glm::dvec3 centre) {
                return glm::distance(glm::dvec3(series.grid.voxelAt(index)), centre) < 6;
            };
            series.stored<std::uint16_t>()[index] = near(left) || near(right) ? 40000 : 0;
            series.stored<std::uint16_t>()[series.grid.voxelCount() + index] = near(lone) || near(right) ? 900 : 0;
        }
        open("series.tif", series, 2);
        QCOMPARE(colourAt(View::Axial, left), QColor(Qt::green));
        QCOMPARE(colourAt(View::Axial, lone), QColor(Qt::magenta));
        QCOMPARE(colourAt(View::Axial, right), QColor(Qt::white));
        QVERIFY(isGreen(colourAt(View::Space, left)));
        VERIFY_NEAR(colourAt(View::Space, lone).hsvHue(), 300, 8);
        driver_->type("time", "1");
        QCOMPARE(driver_->workspace().scene().layers.back().recipe.number("time"), 1.0);
        QCOMPARE(colourAt(View::Axial, left), colourAt(View::Axial, lone));
    }

    void aRawFileGetsItsLayoutItsSizeAndARuler() {
        const auto volume = volumeOf(shape, balls, DataType::UInt16);
        io::writeText(scratch("balls_61x41x41.raw"),
                      {reinterpret_cast<const char*>(volume.bytes.data()), volume.bytes.size()});
        driver_->drop({scratch("balls_61x41x41.raw")});
        driver_->control<QDialog>("raw layout").accept();
        driver_->settle();
        VERIFY_MENTIONS(driver_->window().banner().text(), "gives no voxel size");
        driver_->dismissWarning();
        driver_->type("spacing", "0.5, 2, 1");
        QVERIFY(driver_->workspace().scene().cursor == glm::dvec3(15, 40, 20));
        const glm::dvec3 scale(0.5, 2, 1);
        QVERIFY(isBright(colourAt(View::Axial, scale * lone)));

        const auto yellow = [&] {
            return countWhere(driver_->picture(View::Axial),
                              [](QColor colour) { return colour.red() > 200 && colour.blue() < 120; });
        };
        QCOMPARE(yellow(), 0);
        driver_->trigger("Ruler");
        driver_->drag(driver_->pixelOf(View::Axial, scale * left), driver_->pixelOf(View::Axial, scale * lone));
        const auto ends = driver_->viewer().drawList().ruler;
        VERIFY_NEAR(glm::distance(ends.front(), ends.back()), std::hypot(18, 32), 0.5);
        QCOMPARE_GT(yellow(), 50);
        driver_->trigger("Ruler");
        QCOMPARE(yellow(), 0);
    }
};

const bool registered = registerSuite<ViewerTest>("viewer");

} // namespace
} // namespace voxloom::test::viewer_suite

#include "ViewerTest.moc"
