#include "core/io/streamlines/StreamlineFile.h"
#include "core/project/Project.h"
#include "core/scene/Slicing.h"
#include "tests/support/Synthetic.h"
#include "tests/ui/WindowSuite.h"
#include "ui/tables/MeasurementPane.h"
#include "ui/window/Banner.h"
#include "ui/window/Document.h"

#include <QAbstractButton>
#include <QAction>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QSignalSpy>
#include <QSlider>
#include <QTableWidget>
#include <QToolBar>

#include <glm/gtc/quaternion.hpp>

namespace voxloom::test::looking_suite {
namespace {

using render::View;

/// Linear, so that interpolation gives it exactly, on any grid.
double rampAt(glm::dvec3 place) {
    return 128 + glm::dot(place, {3, -2, 4});
}

/// Oblique slices, slabs, layouts, cuts, shadows and measurements in the real window.
class LookingTest : public WindowSuite {
    Q_OBJECT

    void open(const std::string& name, const std::function<double(glm::dvec3)>& valueAt,
              const Grid& grid = centredGrid({41, 41, 21}, {1, 1, 2})) {
        driver_->drop(
            {writeImage(scratch(name), grid, 1, [&](glm::dvec3 place, int /*frame*/) { return valueAt(place); })});
        driver_->type("level", "127.5");
        driver_->type("window", "255");
        setView({{"crosshair", false}});
    }

    void openLines() {
        Streamlines lines;
        for (const float radius : {10.0F, 16.0F}) {
            for (int point = 0; point <= 90; ++point) {
                const float angle = glm::radians(2.0F * static_cast<float>(point));
                lines.points.emplace_back(radius * std::cos(angle), radius * std::sin(angle), 0);
            }
            lines.endLine();
        }
        io::writeStreamlines(scratch("arcs.tck"), lines);
        driver_->drop({scratch("arcs.tck")});
    }

    void setView(const std::map<std::string, Value>& values) {
        driver_->workspace().edit([&](Scene& scene) {
            for (const auto& [name, value] : values) {
                scene.view.set(name, value);
            }
        });
        driver_->settle();
    }

    [[nodiscard]] const Scene& scene() const { return driver_->workspace().scene(); }
    [[nodiscard]] glm::dmat3 axes() const { return sliceAxesOf(scene().view); }
    [[nodiscard]] double greyAt(View view, glm::dvec3 place) const { return colourAt(view, place).red(); }

    /// Of the 3D view, with its shadows converged.
    [[nodiscard]] std::function<double(glm::dvec3)> figure() const {
        driver_->window().viewport().makeCurrent();
        const auto projection = driver_->viewer().cameras().projection(View::Space);
        const glm::ivec2 size = projection.area.size / 3;
        return [=, picture = driver_->viewer().figure({size, View::Space})](glm::dvec3 place) {
            const glm::ivec2 pixel = (glm::dvec2(projection.toPixel(place)) - glm::dvec2(projection.area.corner)) / 3.0;
            return picture.pixels.at(3 * offsetOf({pixel, 0}, {size, 1}));
        };
    }

private slots:
    void init() {
        driver_->window().document().clear();
        driver_->window().banner().clear();
        driver_->settle();
    }

    void anObliqueSliceShowsTheValuesOnItsPlane() {
        open("ramp.nii", rampAt);
        setView({{"turn-x", 30.0}, {"turn-y", -20.0}, {"turn-z", 50.0}});
        // The third column of Rz(50°) Ry(-20°) Rx(30°).
        QCOMPARE_LT(glm::distance(axes()[2], {0.19263, -0.54829, 0.81380}), 1e-4);
        for (const View view : {View::Sagittal, View::Coronal, View::Axial}) {
            for (glm::dvec3 offset : {glm::dvec3(9, 9, 9), {-12, 5, -7}, {3, -11, 6}}) {
                offset[numberOf(view)] = 0;
                VERIFY_NEAR(greyAt(view, axes() * offset), rampAt(axes() * offset), 1.5);
            }
        }
        driver_->click(View::Axial, axes() * glm::dvec3(6, -4, 0));
        QCOMPARE_LT(glm::distance(scene().cursor, axes() * glm::dvec3(6, -4, 0)), 0.2);
        const glm::dvec3 before = scene().cursor;
        driver_->wheel(driver_->pixelOf(View::Axial, before), 2);
        QCOMPARE_GT(glm::dot(glm::normalize(scene().cursor - before), axes()[2]), 0.99999);
    }

    void anObliqueSlabIsSciPysResampling() {
        open(
            "waves.nii",
            [](glm::dvec3 place) {
                return 128 + 60 * std::cos(0.7 * place.x + 0.4 * place.z) * std::cos(0.8 * place.y);
            },
            centredGrid({21, 21, 21}, {2, 2, 2}));
        // By map_coordinates of order 1, at five places a voxel apart along the normal.
        const std::array<glm::dvec3, 4> offsets{{{9, 9, 0}, {-12, 5, 0}, {3, -11, 0}, {-5, -6, 0}}};
        for (const auto& [mode, values] : {std::pair{"middle", std::array{131.1, 119.4, 117.3, 134.2}},
                                           {"maximum", {131.1, 155.9, 127.1, 164.4}},
                                           {"minimum", {91.7, 119.4, 92.4, 127.8}},
                                           {"mean", {107.3, 141.7, 110.0, 146.9}}}) {
            setView({{"turn-x", 30.0}, {"turn-y", -20.0}, {"turn-z", 50.0}, {"slab", 8.0}, {"slab-mode", mode}});
            for (std::size_t place = 0; place < offsets.size(); ++place) {
                // A pixel's centre lies up to a twentieth of a voxel from the place.
                VERIFY_NEAR(greyAt(View::Axial, axes() * offsets.at(place)), values.at(place), 5);
            }
        }
    }

    void anyTurnSurvivesItsAngles() {
        Parameters view = scene().view;
        for (int number = 0; number < 8 * 8 * 8; ++number) {
            const glm::dmat3 turn =
                glm::mat3_cast(glm::dquat(glm::radians(45.0 * glm::dvec3(Grid{{8, 8, 8}}.voxelAt(number)))));
            turnSlices(view, turn);
            QCOMPARE_LT(glm::distance(sliceAxesOf(view) * glm::dvec3(1, 2, 3), turn * glm::dvec3(1, 2, 3)), 1e-4);
        }
    }

    void aDragTurnsTheImageWithThePointer() {
        open("ramp.nii", rampAt);
        driver_->trigger("Turn the slices");
        const QPoint from = driver_->pixelOf(View::Axial, {12, 0, 0});
        const QPoint to = driver_->pixelOf(View::Axial, {6, 10.392, 0});
        driver_->drag(from, to);
        QCOMPARE_LE((driver_->pixelOf(View::Axial, {12, 0, 0}) - to).manhattanLength(), 3);
        driver_->trigger("Undo");
        QCOMPARE(axes(), glm::dmat3(1));
        QCOMPARE_LE((driver_->pixelOf(View::Axial, {12, 0, 0}) - from).manhattanLength(), 1);
    }

    void slicesAlongAnObliqueImageStepThroughItsVoxels() {
        Grid grid = centredGrid({21, 21, 11}, {1, 1, 3});
        grid.voxelToWorld =
            glm::mat4_cast(glm::angleAxis(0.4, glm::normalize(glm::dvec3(1, 2, 0.5)))) * grid.voxelToWorld;
        open("oblique.nii", rampAt, grid);
        driver_->trigger("Slices along the image's axes");
        driver_->wheel(driver_->pixelOf(View::Axial, scene().cursor), 2);
        QCOMPARE_LT(glm::distance(scene().cursor, grid.toWorld({10, 10, 7})), 1e-3);
    }

    void slabsShowTheirExtremesAndTheirMean() {
        open("bowl.nii", [](glm::dvec3 place) { return 100 + place.z * place.z + 5 * place.z; });
        // The voxels at z = -6, -4, ... 6 have 106, 96, 94, 100, 114, 136 and 166.
        for (const auto& [mode, value] : {std::pair{"middle", 100}, {"maximum", 166}, {"minimum", 94}, {"mean", 116}}) {
            setView({{"slab", 12.0}, {"slab-mode", mode}});
            VERIFY_NEAR(greyAt(View::Axial, {5, 5, 0}), value, 1);
        }
    }

    void imagesBlendInTheOrderOfTheirStack() {
        open("low.nii", [](glm::dvec3 place) { return place.x > 15 ? 0 : 60; });
        open("high.nii", [](glm::dvec3 place) { return place.x > 15 ? 0 : 170; });
        driver_->choose("colour-map", "grey");
        driver_->type("opacity", "1");
        for (const auto& [blend, value] :
             {std::pair{"add", 230}, {"multiply", 40}, {"maximum", 170}, {"minimum", 60}, {"over", 170}}) {
            driver_->choose("blend", blend);
            VERIFY_NEAR(greyAt(View::Axial, {5, 5, 0}), value, 1);
        }
        driver_->type("gamma", "2");
        VERIFY_NEAR(greyAt(View::Axial, {5, 5, 0}), 170.0 * 170 / 255, 1);
        driver_->trigger("Lay under the last image");
        VERIFY_NEAR(greyAt(View::Axial, {5, 5, 0}), 60, 1);
        driver_->trigger("Automatic contrast");
        driver_->trigger("Lay over the next image");
        driver_->choose("ct-window", "soft-tissue");
        VERIFY_NEAR(greyAt(View::Axial, {5, 5, 0}), 255 * (170.0 + 160) / 400, 1);
    }

    void layoutsHaveOneTwoOrFourViews() {
        const auto shown = [&] {
            return std::ranges::count_if(render::allViews,
                                         [&](View view) { return !driver_->viewer().cameras().isHidden(view); });
        };
        open("flat.nii", rampAt, centredGrid({30, 30, 1}, {1, 1, 1}));
        QCOMPARE(shown(), 1);
        driver_->trigger("Two views");
        QCOMPARE(shown(), 2);
        driver_->click(View::Axial, {7, -3, 0});
        QCOMPARE_LT(glm::distance(scene().cursor, {7, -3, 0}), 0.2);
        driver_->trigger("Four views");
        QCOMPARE(shown(), 4);
    }

    void aFewRowsOfADetectorGetOneView() {
        open("rows.nii", rampAt, centredGrid({300, 300, 2}, {1, 1, 1}));
        QCOMPARE(driver_->viewer().drawList().layout, Layout::Axial);
    }

    void aCutTakesVolumesAndLinesAway() {
        open("ball.nii", [](glm::dvec3 place) { return 255 - 20 * std::min(glm::length(place), 12.0); });
        driver_->choose("rendering", "isosurface");
        driver_->type("surface-level", "135");
        openLines();
        driver_->trigger("Orthographic");
        driver_->trigger("Look from +z (above)");
        setView({{"orientation", false}, {"titles", false}, {"scale-bar", false}});
        const auto areaShown = [&] {
            return countWhere(driver_->picture(View::Space), [](QColor colour) { return colour.value() > 40; });
        };
        const double whole = areaShown();
        setView({{"cut-sagittal", "below"}});
        VERIFY_NEAR(areaShown() / whole, 0.5, 0.02);
        QVERIFY(greyAt(View::Space, {3, 0, 0}) > 60 && greyAt(View::Space, {-3, 0, 0}) < 30);

        driver_->trigger("Show everything in 3D");
        driver_->trigger("Reset views");
        driver_->trigger("Crop in 3D");
        driver_->drag(driver_->pixelOf(View::Space, {0, 0, 21}), driver_->pixelOf(View::Space, {0, 0, 10.5}));
        VERIFY_NEAR(scene().view.number("crop-z-to"), 75, 1.5);
    }

    void aBallCastsItsShadowWhereGeometryPutsIt() {
        constexpr glm::dvec3 centre{0, 0, 8};
        open(
            "ball over floor.nii",
            [&](glm::dvec3 place) { return 128 + 30 * std::max(4 - glm::distance(place, centre), -14 - place.z); },
            centredGrid({41, 41, 41}, {1, 1, 1}));
        driver_->choose("rendering", "isosurface");
        driver_->type("surface-level", "128");
        driver_->trigger("Orthographic");
        driver_->trigger("Look from +z (above)");
        const auto unlit = figure();
        driver_->trigger("Soft shadows");
        const auto lit = figure();
        const auto shareAt = [&](glm::dvec3 place) { return lit(place) / unlit(place); };
        // Seen from above, the lamp lies towards (-0.30, 0.45, 0.841), and the floor is 22 below the ball.
        const glm::dvec3 shadow = centre - glm::dvec3(-0.30, 0.45, 0.841) * (22 / 0.841);
        const double open = shareAt({-shadow.x, -shadow.y, shadow.z});
        QCOMPARE_GT(open, 1.05);
        // The lamp is a third of the light that can be hidden.
        VERIFY_NEAR(open - shareAt(shadow), (1.18 - 0.3) / 3, 0.06);
        VERIFY_NEAR(shareAt({-shadow.x, shadow.y, shadow.z}), open, 0.06);
        VERIFY_NEAR(shareAt({shadow.x, -shadow.y, shadow.z}), open, 0.06);
    }

    void aPickedLineIsNamedAndFollowed() {
        open("ramp.nii", rampAt);
        openLines();
        driver_->trigger("Pick a line");
        driver_->click(View::Axial, {0, 16, 0});
        QCOMPARE(scene().view.text("path-name"), "Line 2 of arcs: 50.26 mm");
        driver_->click(View::Space, {0, 10, 0});
        QCOMPARE(scene().view.text("path-name"), "Line 1 of arcs: 31.41 mm");
        driver_->trigger("Slices across the picked line");
        driver_->wheel(driver_->pixelOf(View::Axial, scene().cursor), 5);
        // Five voxels along a circle of radius 10 are half a radian.
        QCOMPARE_LT(glm::distance(scene().cursor, {-10 * std::sin(0.5), 10 * std::cos(0.5), 0}), 0.4);
        QCOMPARE_GT(std::abs(glm::dot(axes()[2], {std::cos(0.5), std::sin(0.5), 0})), 0.998);
    }

    void aWholeBrainShowsItsLongLinesUntilItHasARegion() {
        Streamlines lines;
        for (const auto [y, length] : {std::pair{-10.0F, 8.0F}, {0.0F, 8.0F}, {10.0F, 44.0F}}) {
            lines.points.insert(lines.points.end(), {{-length / 2, y, 0}, {length / 2, y, 0}});
            lines.endLine();
        }
        io::writeStreamlines(scratch("three.tck"), lines);
        driver_->drop({scratch("three.tck")});
        driver_->type("line-width", "6");
        driver_->workspace().edit([](Scene& scene) { scene.at(scene.selected).appearance.set("long-lines", true); });
        setView({{"crosshair", false}});
        QVERIFY(greyAt(View::Space, {0, 10, 0}) > 100 && greyAt(View::Space, {2, -10, 0}) < 30);
        QCOMPARE_GT(greyAt(View::Axial, {2, -10, 0}), 100);
        driver_->trigger("Add sphere");
        driver_->type("radius", "30");
        QCOMPARE_GT(greyAt(View::Space, {2, -10, 0}), 100);
    }

    void measurementsAreExportedAndKept() {
        open("ramp.nii", rampAt);
        driver_->trigger("Name a point");
        driver_->click(View::Axial, {5, 5, 0});
        driver_->control<QTableWidget>("named points").item(0, 0)->setText("=tip, left");
        driver_->trigger("Angle");
        for (const glm::dvec3 corner : {glm::dvec3(15, 0, 0), {0, 0, 0}, {10, 10, 0}}) {
            driver_->click(View::Axial, corner);
        }
        VERIFY_NEAR(angleAmong(driver_->viewer().drawList().angle), 45, 1);
        setView({{"ruler", Numbers{-6, 0, -3, 6, 4, 0}},
                 {"angle", Numbers{1, 0, 0, 0, 0, 0, 0, 0, 2}},
                 {"points", Numbers{5, 5, 0}}});
        const LineProfile profile =
            dynamic_cast<ui::MeasurementPane&>(driver_->control<QWidget>("measurements")).profile();
        QCOMPARE(profile.values.size(), 14U);
        for (std::size_t step = 0; step < profile.values.size(); ++step) {
            VERIFY_NEAR(profile.values[step], rampAt(profile.places[step]), 1e-4);
        }
        const QSignalSpy saved(&driver_->window().document(), &ui::Document::saved);
        driver_->window().document().saveTo(scratch("measured.voxloom"));
        QTRY_VERIFY(!saved.isEmpty());
        QCOMPARE(measurementsCsv(readProject(scratch("measured.voxloom")).scene.view, "mm"),
                 "kind,name,x,y,z,value,unit\npoint,\"'=tip, "
                 "left\",5,5,0,,mm\nlength,Ruler,-6,0,-3,13,mm\nangle,Angle,0,0,0,90,degree\n");
        driver_->trigger("Measurements");
    }

    void lengthsTakeTheUnitThatSuitsThem() {
        QCOMPARE(lengthWithUnit(100000, "µm", 6), "100 mm");
        QCOMPARE(lengthWithUnit(0.02, "mm", 6), "20 µm");
        QCOMPARE(lengthWithUnit(500, "Å", 6), "500 Å");
        QCOMPARE(lengthWithUnit(2, "voxel", 6), "2 voxels");
    }

    void listedPlacesAreGoneToAndRemoved() {
        open("ramp.nii", rampAt);
        setView({{"angle", Numbers{1, 2, 3, -4.5, 5, 6, 7, 8, 9}}});
        auto& list = driver_->control<QListWidget>("angle list");
        QCOMPARE(list.item(1)->text(), "(-4.5, 5, 6)");
        list.setCurrentRow(1);
        driver_->settle();
        QCOMPARE(scene().cursor, glm::dvec3(-4.5, 5, 6));
        list.actions().front()->trigger();
        QCOMPARE(scene().view.numbers("angle"), (Numbers{1, 2, 3, 7, 8, 9}));
    }

    void voxelsOfAnySizeLeaveTheOtherLayersDrawn() {
        open("ramp.nii", rampAt);
        driver_->type("spacing", "1e30");
        driver_->drop({writeFod(scratch("fod.nii"), centredGrid({9, 9, 7}, {3, 3, 3}),
                                [](glm::dvec3 /*place*/) { return std::vector{glm::dvec3(1, 0, 0)}; })});
        QVERIFY2(!driver_->window().banner().text().contains("rush"), qPrintable(driver_->window().banner().text()));
        QCOMPARE(driver_->workspace().drawList().images.size(), 2U);
    }

    void theFirstSaveIsOfferedBesideTheData() {
        std::filesystem::create_directories(scratch("specimen"));
        open("specimen/ramp.nii", rampAt);
        driver_->window().setProperty("hasSaved", false);
        driver_->trigger("Screenshot…");
        QTRY_VERIFY(qobject_cast<QFileDialog*>(QApplication::activeModalWidget()) != nullptr);
        auto* dialog = qobject_cast<QFileDialog*>(QApplication::activeModalWidget());
        const QString folder = dialog->directory().dirName();
        dialog->reject();
        QCOMPARE(folder, "specimen");
    }

    void timePointsPlay() {
        driver_->drop({writeImage(scratch("series.nii"), centredGrid({8, 8, 8}, {1, 1, 1}), 3,
                                  [](glm::dvec3 place, int frame) { return place.x + 50 * frame; })});
        auto& slider = driver_->control<QSlider>("time point");
        QVERIFY(slider.isVisible());
        slider.setValue(1);
        driver_->settle();
        QCOMPARE(driver_->viewer().drawList().images.at(0).volume->at(0), 46.5);
        driver_->control<QAbstractButton>("play times").click();
        QTRY_COMPARE_WITH_TIMEOUT(driver_->selected().recipe.integer("time"), 0, 30000);
        driver_->control<QAbstractButton>("play times").click();
    }

    void aCommandIsFoundByItsWords() {
        open("ramp.nii", rampAt);
        driver_->trigger("Find a command…");
        QTest::keyClicks(&driver_->control<QLineEdit>("command words"), "ORTHO");
        QTest::keyClick(&driver_->control<QLineEdit>("command words"), Qt::Key_Return);
        QTRY_VERIFY(scene().view.flag("orthographic"));
    }

    void everythingFitsASmallScreenAndHoldsStill() {
        const QSize usual = driver_->window().size();
        driver_->window().resize(1366, 700);
        open("ramp.nii", rampAt);
        const int top = driver_->window().centralWidget()->y();
        VERIFY_MENTIONS(driver_->control<QLabel>("hint").text(), "Segment or Trace");
        for (const char* operation : {"Segment", "Trace", "Classify"}) {
            driver_->select("ramp");
            driver_->trigger(operation);
            QCOMPARE(driver_->window().size(), QSize(1366, 700));
            QCOMPARE(driver_->window().centralWidget()->y(), top);
            for (const auto* bar : driver_->window().findChildren<QToolBar*>()) {
                QVERIFY2(bar->isHidden() || std::ranges::all_of(bar->actions(),
                                                                [&](QAction* action) {
                                                                    return bar->widgetForAction(action)->isVisible();
                                                                }),
                         qPrintable(bar->windowTitle()));
            }
        }
        driver_->window().resize(usual);
    }
};

const bool registered = registerSuite<LookingTest>("looking");

} // namespace
} // namespace voxloom::test::looking_suite

#include "LookingTest.moc"
