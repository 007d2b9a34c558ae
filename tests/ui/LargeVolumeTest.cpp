#include "core/base/Text.h"
#include "core/project/Project.h"
#include "tests/support/Program.h"
#include "tests/support/Server.h"
#include "tests/support/engine/Layers.h"
#include "tests/support/engine/Segmenting.h"
#include "tests/ui/WindowSuite.h"
#include "ui/window/Banner.h"
#include "ui/window/Document.h"

#include <QSignalSpy>

#include <QMessageBox>
#include <nlohmann/json.hpp>

namespace voxloom::test::large_suite {
namespace {

using render::View;

/// A volume of a terabyte in the real window.
class LargeVolumeTest : public WindowSuite {
    Q_OBJECT

    /// One of 32³ bytes, with a ball of 200 in its middle.
    void putChunk(const std::string& level, glm::ivec3 place) const {
        const Grid chunk{glm::ivec3(32)};
        std::string bytes(chunk.voxelCount(), 0);
        for (std::size_t voxel = 0; voxel < bytes.size(); ++voxel) {
            bytes[voxel] =
                static_cast<char>(glm::distance(glm::dvec3(chunk.voxelAt(voxel)), glm::dvec3(16)) < 10 ? 200 : 0);
        }
        io::writeText(scratch("huge.zarr/" + level + "/" +
                              join({numberText(place.z), numberText(place.y), numberText(place.x)}, ".")),
                      bytes);
    }

    /// Its chunks of zeros are left out.
    void writeStore() const {
        using Json = nlohmann::json;
        Json levels;
        for (const int factor : {1, 128}) {
            const auto name = std::to_string(factor);
            std::filesystem::create_directories(scratch("huge.zarr/" + name));
            io::writeText(scratch("huge.zarr/" + name + "/.zarray"),
                          Json{{"shape", {4096 / factor, 16384 / factor, 16384 / factor}},
                               {"chunks", {32, 32, 32}},
                               {"dtype", "|u1"},
                               {"fill_value", 0}}
                              .dump());
            levels.push_back({{"path", name},
                              {"coordinateTransformations",
                               Json::array({{{"type", "scale"}, {"scale", {factor, factor, factor}}}})}});
        }
        Json axes;
        for (const char* name : {"z", "y", "x"}) {
            axes.push_back({{"name", name}, {"type", "space"}, {"unit", "micrometer"}});
        }
        io::writeText(scratch("huge.zarr/.zgroup"), "{}");
        io::writeText(scratch("huge.zarr/.zattrs"),
                      Json{{"multiscales", Json::array({{{"axes", axes}, {"datasets", levels}}})}}.dump());
        putChunk("128", {1, 1, 0});
        for (const glm::ivec3 place : {glm::ivec3(256, 256, 64), {100, 400, 64}, {100, 401, 64}}) {
            putChunk("1", place);
        }
    }

    [[nodiscard]] const Scene& scene() const { return driver_->workspace().scene(); }
    [[nodiscard]] Grid cube() const { return driver_->workspace().status(scene().layers.at(1).id).grid.value(); }
    [[nodiscard]] std::size_t regions() const {
        return driver_->workspace().status(scene().currentSegments()->id).segments.value().regions;
    }

    void goTo(glm::dvec3 place) {
        driver_->workspace().edit([&](Scene& scene) { scene.cursor = place; });
        driver_->settle();
    }

    /// Until 200 voxels are across the axial view, with a place in its middle.
    void lookCloselyAt(glm::dvec3 place) {
        auto& cameras = driver_->viewer().cameras();
        const auto whole = cameras.projection(View::Axial);
        const glm::dvec2 middle = whole.area.corner + whole.area.size / 2;
        cameras.pan(View::Axial, middle - glm::dvec2(whole.toPixel(place)));
        while (cameras.projection(View::Axial).pixelSize() * whole.area.size.y > 200) {
            cameras.zoom(View::Axial, 1.2, middle);
        }
    }
    void startWith(const std::vector<Path>& files) {
        driver_.reset();
        driver_ = std::make_unique<Driver>(path(), files);
        driver_->settle();
    }

private slots:
    void itOpensAsAnOverviewAndACube() {
        writeStore();
        driver_->drop({scratch("huge.zarr")});
        VERIFY_MENTIONS(driver_->window().banner().text(), "holds 1100 GB");
        QCOMPARE(driver_->workspace().grid().value().shape, glm::ivec3(128, 128, 32));
        QCOMPARE(driver_->selected().name, "Part of huge");
        QCOMPARE(cube().spacing(), glm::dvec3(1));
        QVERIFY(cube().contains(cube().voxelNear(scene().cursor)));
        QVERIFY(isBright(colourAt(View::Axial, {6144, 6144, 2048})));
    }

    void slicesGrowSharpBeyondTheCubeAndABrokenBrickIsNamed() {
        const glm::dvec3 ball(3216, 12816, 2064);
        const auto before = driver_->viewer().cameraLayout();
        io::writeText(scratch("huge.zarr/1/64.400.200"), "cut");
        goTo({8200, 8200, 2064});
        QVERIFY(!isBright(colourAt(View::Axial, ball)));
        lookCloselyAt(ball);
        QTRY_VERIFY_WITH_TIMEOUT(isBright(colourAt(View::Axial, ball + glm::dvec3(8, 0, 0))), 60'000);
        QVERIFY(!isBright(colourAt(View::Axial, ball + glm::dvec3(12, 0, 0))));
        lookCloselyAt(ball + glm::dvec3(3200, 0, 0));
        driver_->window().viewport().update();
        QTRY_VERIFY_WITH_TIMEOUT(driver_->window().banner().text().contains("damaged"), 60'000);
        VERIFY_MENTIONS(driver_->window().banner().text(), "huge.zarr");
        driver_->window().viewport().makeCurrent();
        VERIFY_MENTIONS(refusalOf([&] { std::ignore = driver_->viewer().screenshot(); }), "damaged");
        driver_->viewer().holdCameras(before);
        std::filesystem::remove(scratch("huge.zarr/1/64.400.200"));
    }

    void aCubeThatHasMovedIsDrawnThroughout() {
        const auto before = driver_->viewer().cameraLayout();
        driver_->workspace().edit([](Scene& scene) { scene.layers.at(0).visible = false; });
        goTo({3216, 12832, 2000});
        const glm::dvec3 ball(3216, 12816, 2064);
        goTo(ball);
        lookCloselyAt(ball);
        QVERIFY(isBright(colourAt(View::Axial, ball + glm::dvec3(8, 4, 0))));
        QVERIFY(!isBright(colourAt(View::Axial, ball + glm::dvec3(12, 4, 0))));
        driver_->workspace().edit([](Scene& scene) { scene.layers.at(0).visible = true; });
        goTo({8200, 8200, 2064});
        driver_->viewer().holdCameras(before);
    }

    void segmentsFollowTheCrosshair() {
        driver_->type("side", "128");
        driver_->trigger("Segment");
        driver_->choose("preset", "none");
        driver_->type("threshold", "100");
        QCOMPARE(regions(), 1U);
        goTo({3216, 12832, 2064});
        QCOMPARE(regions(), 2U);
        QCOMPARE(scene().layers.at(0).recipe.integer("level"), 1);
        const Grid before = cube();
        goTo({3226, 12832, 2064});
        QVERIFY(cube().matches(before));
    }

    void runComputesTheSameCube() {
        const QSignalSpy saved(&driver_->window().document(), &ui::Document::saved);
        driver_->window().document().saveTo(scratch("huge.voxloom"));
        QTRY_VERIFY(!saved.isEmpty());
        QCOMPARE(runVoxloom({"run", scratch("huge.voxloom"), "-o", scratch("out"), "--device", "cpu"}).status, 0);
        const Volume labels = io::readVolume(scratch("out/Segments.nii.gz")).volume;
        QVERIFY(labels.grid.matches(cube()));
        QCOMPARE(statisticsOf(labels).max, 2.0);
    }

    void handEditsPinTheCube() {
        driver_->workspace().edit([](Scene& scene) {
            scene.at(scene.selected).recipe.set("join", Numbers{3216, 12816, 2064, 3216, 12848, 2064});
        });
        const Grid before = cube();
        goTo({8200, 8200, 2064});
        QVERIFY(cube().matches(before));
        QCOMPARE(regions(), 1U);
    }

    void aVoxelSizeMovesBothLayersAndTheirEdits() {
        const Grid before = cube();
        driver_->select("huge");
        driver_->type("spacing", "2");
        QCOMPARE(driver_->workspace().grid().value().spacing(), glm::dvec3(256));
        QCOMPARE(cube().toWorld({0, 0, 0}), 2.0 * before.toWorld({0, 0, 0}));
        driver_->select("Segments");
        QCOMPARE(regions(), 1U);
    }

    void aTraceIsContinuedBeyondItsCube() {
        io::writeVolume(scratch("tube.zarr"),
                        volumeOf(
                            {200, 40, 40},
                            [](glm::ivec3 voxel) {
                                return 20 + 200 * std::clamp(3.5 - std::hypot(voxel.y - 20, voxel.z - 20), 0.0, 1.0);
                            },
                            DataType::UInt8));
        startWith({});
        driver_->workspace().edit([&](Scene& scene) {
            scene.selected =
                addChild(scene, "trace", addFile(scene, "image", scratch("tube.zarr"), {"around=20,20,20", "side=64"}),
                         {"seed-list=20,20,20"});
        });
        driver_->settle();
        const auto length = [&] {
            return driver_->workspace().status(scene().selected).network->whole->network.length();
        };
        VERIFY_NEAR(length(), 63, 8);
        for (int step = 0; step < 4; ++step) {
            driver_->trigger("Continue beyond");
        }
        VERIFY_NEAR(length(), 199, 8);
    }

    void aProjectAsksBeforeItContactsAnAddress() {
        Server server(scratch(""));
        Project project;
        addFile(project.scene, "image", server.addressOf("tube.zarr"));
        writeProject(scratch("far.voxloom"), project);
        startWith({scratch("far.voxloom")});
        QTRY_VERIFY(driver_->window().findChild<QMessageBox*>() != nullptr);
        QCOMPARE(server.requests.load(), 0);
        driver_->press("Contact and open");
        QTRY_VERIFY(driver_->workspace().grid().has_value());
        QCOMPARE(driver_->workspace().grid().value().shape, glm::ivec3(200, 40, 40));
    }
};

const bool registered = registerSuite<LargeVolumeTest>("large");

} // namespace
} // namespace voxloom::test::large_suite

#include "LargeVolumeTest.moc"
