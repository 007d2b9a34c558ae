#include "core/classify/Model.h"
#include "tests/support/engine/Layers.h"
#include "tests/support/engine/Segmenting.h"
#include "tests/ui/WindowSuite.h"
#include "ui/tools/segment/RegionEdits.h"
#include "ui/window/Document.h"

#include <QSignalSpy>
#include <QSlider>
#include <QTableView>

#include <random>
#include <set>

namespace voxloom::test::labelling_suite {
namespace {

using render::View;

struct Ball {
    glm::dvec3 centre;
    double radius = 0;
    /// Only the second channel shows it.
    bool isWanted = true;
};

constexpr glm::ivec3 shape{96, 64, 25};
constexpr std::array<Ball, 5> balls{
    {{{16, 16, 12}, 9}, {{48, 16, 12}, 9, false}, {{80, 16, 12}, 9}, {{24, 46, 12}, 6}, {{70, 46, 12}, 10}}};

int ballAt(glm::dvec3 voxel) {
    const auto* found =
        std::ranges::find_if(balls, [&](const Ball& ball) { return glm::distance(voxel, ball.centre) < ball.radius; });
    return found != balls.end() ? static_cast<int>(found - balls.begin()) + 1 : 0;
}

/// From strokes to a table, and labels from other programs, with the mouse and the keys.
class LabellingTest : public WindowSuite {
    Q_OBJECT

    void writeStack() {
        std::mt19937 random(2);
        auto stack = Volume::zeros({shape}, 2);
        for (std::size_t place = 0; place < stack.stored<float>().size(); ++place) {
            const int ball = ballAt(stack.grid.voxelAt(place % stack.grid.voxelCount()));
            const bool isLit = ball > 0 && (place < stack.grid.voxelCount() || balls.at(ball - 1).isWanted);
            stack.stored<float>()[place] = (isLit ? 100.0F : 0.0F) + static_cast<float>(random() % 40);
        }
        io::writeVolume(scratch("stack.ome.tif"), stack, 2, {}, {{{"DAPI"}, {"GFP"}}});
    }

    /// Two time points of the balls, of which the second is mirrored along y.
    void writeSeries(const std::string& name, const std::function<double(int ball, int time)>& valueOf) {
        auto series = Volume::zeros({shape}, 2);
        for (std::size_t place = 0; place < series.stored<float>().size(); ++place) {
            const auto time = static_cast<int>(place / series.grid.voxelCount());
            glm::ivec3 voxel = series.grid.voxelAt(place % series.grid.voxelCount());
            voxel.y = time == 0 ? voxel.y : shape.y - 1 - voxel.y;
            series.stored<float>()[place] = static_cast<float>(valueOf(ballAt(voxel), time));
        }
        io::writeVolume(scratch(name), series);
    }
    void openSeries() {
        std::mt19937 random(3);
        writeSeries("movie.ome.tif", [&](int ball, int /*time*/) { return (ball > 0 ? 100 : 0) + random() % 20; });
        driver_->drop({scratch("movie.ome.tif")});
    }
    void goToTime(int time) {
        driver_->control<QSlider>("time point").setValue(time);
        driver_->settle();
    }
    void name(glm::dvec3 point, const std::string& text) {
        RegionEdits(driver_->workspace(), driver_->selected().id).rename(point, text);
        driver_->settle();
    }
    void openCells() {
        writeStack();
        io::writeVolume(scratch("cells.tif"),
                        volumeOf(shape, [](glm::dvec3 voxel) { return 10 * ballAt(voxel); }, DataType::UInt16));
        io::writeText(scratch("cells.tsv"), "index\tname\n20\tdim one\n");
        driver_->drop({scratch("stack.ome.tif"), scratch("cells.tif")});
    }

    void stroke(glm::dvec3 from, glm::dvec3 to) {
        driver_->drag(driver_->pixelOf(View::Axial, from), driver_->pixelOf(View::Axial, to));
    }
    [[nodiscard]] std::uint32_t regionCount() const {
        return driver_->workspace().status(driver_->selected().id).segments.value().regions;
    }
    [[nodiscard]] LabelTable table() const {
        return resultOf(driver_->workspace(), driver_->selected().id).labels->table;
    }
    void press(Qt::Key key) {
        driver_->window().activateWindow();
        QVERIFY(QTest::qWaitForWindowActive(&driver_->window()));
        QTest::keyClick(&driver_->window().viewport(), key);
        driver_->settle();
    }

    std::string saved(const std::string& name, const std::string& part = "table") {
        QSignalSpy spy(&driver_->window().exports(), &ui::Exports::saved);
        driver_->window().exports().saveResult(driver_->selected().id, scratch(name), part);
        return spy.wait(60'000) ? contentsOf(scratch(name)) : "";
    }

    void saveAndReopen(const std::string& name) {
        const QSignalSpy savedProject(&driver_->window().document(), &ui::Document::saved);
        driver_->window().document().saveTo(scratch(name));
        QTRY_VERIFY_WITH_TIMEOUT(!savedProject.isEmpty(), 60'000);
        init();
        driver_->drop({scratch(name)});
        QTRY_VERIFY(driver_->workspace().scene().currentSegments() != nullptr);
    }

private slots:
    void init() {
        driver_->window().document().clear();
        driver_->settle();
    }

    void aStrokeNeedNotWaitForTheLayersFirstResult() {
        writeStack();
        for (const auto& [operation, tool, strokes] :
             {std::tuple{"classify", Tool::Teach, "painted"}, {"segment", Tool::PaintObject, "paint"}}) {
            init();
            driver_->drop({scratch("stack.ome.tif")});
            const QPoint pixel = driver_->pixelOf(View::Axial, balls[0].centre);
            driver_->workspace().edit([&](Scene& scene) {
                scene.derive(operation, scene.selected, {});
                scene.tool = tool;
            });
            // With no time to wait, it only starts the layer's work.
            driver_->workspace().advance(0);
            QTest::mouseClick(&driver_->window().viewport(), Qt::LeftButton, {}, pixel);
            driver_->settle();
            const Numbers dab = driver_->selected().recipe.numbers(strokes);
            QVERIFY(!dab.empty());
            QCOMPARE_LT(glm::distance(pointOf(dab), balls[0].centre), 1.0);
            QCOMPARE(dab.at(3), 1.5);
        }
    }

    void strokesAndACorrectionLeadToAFilteredTable() {
        writeStack();
        driver_->drop({scratch("stack.ome.tif")});
        driver_->trigger("Classify");
        driver_->trigger("Teach");
        stroke({10, 16, 12}, {22, 16, 12});
        stroke({70, 39, 12}, {70, 53, 12});
        driver_->trigger("Next class");
        driver_->trigger("Next class");
        stroke({27, 16, 12}, {68, 16, 12});
        stroke({4, 30, 12}, {58, 50, 12});
        QCOMPARE_GT(colourAt(View::Axial, balls[2].centre).red(),
                    colourAt(View::Axial, balls[1].centre + glm::dvec3(0, 5, 0)).red());
        driver_->trigger("Put the tool down");
        driver_->trigger("Segment");
        QCOMPARE(regionCount(), 4U);

        driver_->trigger("Divide");
        driver_->click(View::Axial, balls[4].centre - glm::dvec3(5, 0, 0));
        driver_->click(View::Axial, balls[4].centre + glm::dvec3(5, 0, 0));
        QCOMPARE(regionCount(), 5U);
        driver_->trigger("Put the tool down");
        driver_->click(View::Axial, balls[0].centre);
        press(Qt::Key_Delete);
        QCOMPARE(regionCount(), 4U);
        driver_->trigger("Undo");
        QCOMPARE(regionCount(), 5U);

        // From the middle of the histogram of volumes to beyond its end.
        auto& list = driver_->control<QTableView>("region list");
        auto& plot = driver_->control<QWidget>("region plot");
        QTRY_COMPARE(list.model()->rowCount(), 5);
        QTest::mousePress(&plot, Qt::LeftButton, {}, {plot.width() / 3, 2 * plot.height() / 3});
        QTest::mouseMove(&plot, {plot.width() - 2, 2 * plot.height() / 3});
        QTest::mouseRelease(&plot, Qt::LeftButton, {}, {plot.width() - 2, 2 * plot.height() / 3});
        QTRY_COMPARE(list.model()->rowCount(), 4);
        VERIFY_NEAR(table().filteredOut.at(0).centroid.x, balls[3].centre.x, 0.5);
        const auto text = saved("table.csv");
        VERIFY_MENTIONS(text.c_str(), "mean_GFP");

        saveAndReopen("work.voxloom");
        QCOMPARE(saved("again.csv"), text);
    }

    void aSeriesOfLabelsMovesWithItsImageAndIsSavedWhole() {
        openSeries();
        writeSeries("movie labels.ome.tif", [](int ball, int /*time*/) { return ball; });
        driver_->drop({scratch("movie labels.ome.tif")});
        // Another ball comes to lie there.
        name({20, 20, 12}, "Dora");
        goToTime(1);
        QCOMPARE(driver_->workspace().scene().layers.front().recipe.integer("time"), 1);
        QCOMPARE(table().rows.at(3).name, "");
        const QString text = saved("series.csv").c_str();
        QCOMPARE(text.count('\n'), 11);
        QCOMPARE(text.count("Dora"), 1);
        VERIFY_MENTIONS(text, "\n1,Dora");
        std::ignore = saved("series.ome.tif", "output");
        QCOMPARE(io::readVolume(scratch("series.ome.tif")).volume.frames, 2);
    }

    void editsOfSegmentsKeepToTheirTimePointThroughSaving() {
        openSeries();
        driver_->trigger("Segment");
        driver_->click(View::Axial, {20, 18, 12});
        driver_->click(View::Axial, {76, 18, 12}, Qt::ControlModifier);
        driver_->trigger("Join");
        QCOMPARE(regionCount(), 4U);
        goToTime(1);
        QCOMPARE(regionCount(), 5U);
        QVERIFY(!driver_->selected().recipe.isSet("join"));
        saveAndReopen("series.voxloom");
        driver_->workspace().edit([](Scene& scene) { scene.layers.front().recipe.set("spacing", Numbers{2}); });
        driver_->settle();
        goToTime(0);
        QCOMPARE(regionCount(), 4U);
    }

    void aDeletionSparesWhatItsRegionIsJoinedToLater() {
        openSeries();
        driver_->trigger("Segment");
        const LayerId segments = driver_->selected().id;
        driver_->click(View::Axial, balls[3].centre);
        press(Qt::Key_Delete);
        QCOMPARE(regionCount(), 4U);
        driver_->workspace().edit([&](Scene& scene) {
            scene.at(segments).recipe.set("join", numbersOfPoints(std::array{balls[3].centre, balls[4].centre}));
        });
        driver_->settle();
        QCOMPARE(regionCount(), 4U);
        VERIFY_MENTIONS(driver_->workspace().status(driver_->selected().id).notes.at(0).text.c_str(), "twice as large");
    }

    void strokesTeachByTheirOwnTimePoint() {
        openSeries();
        driver_->trigger("Classify");
        driver_->trigger("Teach");
        stroke({42, 16, 12}, {54, 16, 12});
        goToTime(1);
        // That stroke now lies on the background, and this one lay on a ball.
        driver_->trigger("Next class");
        driver_->trigger("Next class");
        stroke({42, 16, 12}, {54, 16, 12});
        for (const int time : {1, 0}) {
            goToTime(time);
            const VolumePtr inside = resultOf(driver_->workspace(), driver_->selected().id).image;
            QCOMPARE_GT(inside->at(inside->grid.indexOf({48, time == 0 ? 16 : 47, 12})), 0.9);
            QCOMPARE_LT(inside->at(inside->grid.indexOf({48, time == 0 ? 47 : 16, 12})), 0.1);
        }
        std::ignore = saved("model.json", "save-model");
        QCOMPARE(classify::readModel(scratch("model.json")).classes.size(), 2U);
    }

    void aRegionKeepsItsNameAndSelectionWhereItIsRubbedOut() {
        openCells();
        driver_->click(View::Axial, balls[0].centre);
        name(balls[0].centre, "Bob");
        const auto voxels = table().rows.front().voxels;
        for (const auto* tool : {"Rub out", "Paint"}) {
            driver_->trigger(tool);
            stroke({13, 16, 12}, {19, 16, 12});
            QCOMPARE(table().rows.front().name, "Bob");
        }
        QCOMPARE(regionCount(), 5U);
        QCOMPARE(table().rows.front().voxels, voxels);
        press(Qt::Key_Delete);
        press(Qt::Key_Delete);
        QCOMPARE(regionCount(), 4U);
    }

    void labelsStayLabelsThroughACrop() {
        openCells();
        driver_->workspace().edit([](Scene& scene) {
            const LayerId cropped = scene.derive("crop", scene.selected);
            scene.at(scene.derive("filter", cropped)).recipe.set("method", "resample").set("size", 0.7);
        });
        driver_->settle();
        const auto values = resultOf(driver_->workspace(), driver_->selected().id).image->frame();
        QCOMPARE(std::set(values.begin(), values.end()).size(), balls.size() + 1);
    }

    void aMovedStackIsSavedWithItsChannels() {
        writeStack();
        driver_->drop({scratch("stack.ome.tif")});
        driver_->trigger("Transform");
        std::ignore = saved("moved.ome.tif", "output");
        QCOMPARE(io::readVolume(scratch("moved.ome.tif")).legend.channels.at(1).name, "GFP");
    }

    void aRulerFollowsTheImageThatIsShown() {
        openSeries();
        io::writeVolume(scratch("other.tif"), volumeOf({30, 30, 9}, [](glm::dvec3 voxel) { return noiseAt(voxel); }));
        driver_->drop({scratch("other.tif")});
        driver_->workspace().edit([](Scene& scene) {
            scene.layers.front().visible = false;
            scene.view.set("ruler", Numbers{0, 0, 0, 10, 0, 0});
            scene.layers.back().recipe.set("spacing", Numbers{2});
        });
        driver_->settle();
        QCOMPARE(driver_->workspace().scene().view.numbers("ruler").at(3), 20.0);
    }

    void theMeanIsOfTheChannelThatIsNamed() {
        openCells();
        driver_->workspace().edit(
            [](Scene& scene) { scene.at(scene.selected).recipe.set("intensity", referenceTo(scene.layers.at(1).id)); });
        driver_->settle();
        VERIFY_NEAR(table().rows.at(1).mean, 19.5, 1.0);
    }

    void labelsFromAFileLieOverTheirImageAndCanBePainted() {
        openCells();
        QCOMPARE(regionCount(), 5U);
        QCOMPARE(table().rows.at(1).name, "dim one");
        VERIFY_NEAR(table().rows.at(1).mean, 119.5, 1.0);

        const glm::dvec3 empty(46, 46, 12);
        const QColor before = colourAt(View::Axial, empty);
        driver_->trigger("Paint");
        stroke(empty - glm::dvec3(0, 6, 0), empty + glm::dvec3(0, 6, 0));
        QCOMPARE(table().rows.back().label, 51U);
        QCOMPARE(table().rows.back().low.z, table().rows.back().high.z);
        QVERIFY(colourAt(View::Axial, empty) != before);
        driver_->trigger("Put the tool down");
        driver_->click(View::Axial, balls[3].centre, Qt::ControlModifier);
        driver_->trigger("Join");
        QCOMPARE_GT(table().rows.at(3).high.x, 46);
        driver_->workspace().edit([](Scene& scene) {
            scene.at(scene.selected).appearance.set("selected", {}).set("colour-column", "volume").set("opacity", 1.0);
        });
        driver_->settle();
        VERIFY_NEAR(colourAt(View::Axial, balls[4].centre + glm::dvec3(3, 3, 0)).hsvHue(), QColor(0xFDE725).hsvHue(),
                    3);
    }
};

const bool registered = registerSuite<LabellingTest>("labelling");

} // namespace
} // namespace voxloom::test::labelling_suite

#include "LabellingTest.moc"
