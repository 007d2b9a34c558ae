#include "core/base/Text.h"
#include "core/io/image/VolumeFile.h"
#include "core/reconstruct/Tables.h"
#include "tests/support/engine/Segmenting.h"
#include "tests/support/engine/Tomography.h"
#include "tests/ui/WindowSuite.h"
#include "ui/window/Banner.h"
#include "ui/window/Document.h"

#include <QLineEdit>
#include <QPushButton>

namespace voxloom::test::questions_suite {
namespace {

/// The window asks for what the data does not show, and takes the answer.
class QuestionsTest : public WindowSuite {
    Q_OBJECT

    [[nodiscard]] const LayerStatus& status() const { return driver_->workspace().status(driver_->selected().id); }
    [[nodiscard]] QString banner() const { return driver_->window().banner().text(); }
    [[nodiscard]] bool isOnScreen(const QString& control) const {
        return !driver_->control<QLineEdit>(control).visibleRegion().isEmpty();
    }

    void answer(int number) {
        driver_->control<QPushButton>(QString("answer %1").arg(number)).click();
        driver_->settle();
    }

    void openScan(const Numbers& angles, const Settings& settings = {}) {
        auto sinogram = sinogramOf(softBlobs(25), 64, angles, 33);
        sinogram.grid.unit = "voxel";
        io::writeVolume(scratch("scan.tif"), sinogram);
        driver_->workspace().openAs(
            {scratch("scan.tif"), "reconstruct", parametersOf(reconstruct::reconstructParameters(), settings)});
        driver_->settle();
    }

    Path savedImage(const std::string& name, const Grid& grid) {
        auto volume = volumeOf(grid.shape, [](glm::ivec3 voxel) { return voxel.x % 8; });
        volume.grid = grid;
        io::writeVolume(scratch(name), volume);
        return scratch(name);
    }

private slots:
    void init() {
        driver_->window().document().clear();
        driver_->window().banner().clear();
        driver_->settle();
    }

    void missingAnglesCanBeTyped() {
        openScan(evenAngles(61, 2, -60));
        VERIFY_MENTIONS(banner(), "Set “Angles” to FIRST:LAST");
        QTRY_VERIFY(isOnScreen("angles"));
        driver_->type("angles", "-60:60");
        QCOMPARE(banner(), "");
        VERIFY_NEAR(status().recipe.number("center"), 33, 0.1);
        QVERIFY(status().grid->voxelNear(driver_->workspace().scene().cursor) == glm::ivec3(32, 32, 0));
    }

    void aListThatIsTooLongOffersItsFirstAngles() {
        io::writeText(scratch("angles.txt"), numbersText(evenAngles(120, 1.5)));
        openScan(evenAngles(118, 1.5), {"angles=" + scratch("angles.txt").string()});
        VERIFY_MENTIONS(banner(), "120 angles, but there are 118");
        answer(1);
        QCOMPARE(driver_->selected().recipe.text("angles"), "0:175.5");
        QCOMPARE(status().problem, "");
    }

    void phaseRetrievalAsksForEachThingThatItLacks() {
        openScan(evenAngles(90, 2));
        driver_->workspace().edit([](Scene& scene) { scene.at(scene.selected).recipe.set("paganin", true); });
        driver_->settle();
        for (const auto& [control, label] : {std::pair{"energy", "Set “Energy”"},
                                             {"distance", "Set “Distance”"},
                                             {"pixel-size", "Set “Pixel size”"}}) {
            VERIFY_MENTIONS(banner(), label);
            QTRY_VERIFY(isOnScreen(control));
            driver_->type(control, "20");
        }
        QCOMPARE(banner(), "");
        QCOMPARE(status().problem, "");
    }

    void aFolderWithAGapOpensOnceThatIsAnswered() {
        std::filesystem::create_directory(scratch("slices"));
        for (const auto* name : {"1", "2", "4", "5"}) {
            savedImage(std::string("slices/") + name + ".tif", {{16, 16, 1}});
        }
        driver_->drop({scratch("slices")});
        VERIFY_MENTIONS(banner(), "no slice between 2.tif and 4.tif");
        answer(1);
        QCOMPARE(status().grid.value().shape.z, 5);
    }

    void labelsWithNoVoxelSizeLieOnTheirImageInEitherOrder() {
        const Grid grid{{16, 16, 4}, glm::dmat3(0.5, 0, 0, 0, 0.5, 0, 0, 0, 2), "µm"};
        std::vector files{savedImage("image.tif", grid),
                          savedImage("labels.tif", {grid.shape, glm::dmat4(1), "voxel"})};
        for (int order = 0; order < 2; ++order) {
            init();
            driver_->drop(files);
            for (const auto& layer : driver_->workspace().scene().layers) {
                QVERIFY(driver_->workspace().status(layer.id).grid.value().matches(grid));
            }
            QCOMPARE(banner(), "");
            std::ranges::reverse(files);
        }
    }

    void aLayerInAnotherUnitIsConverted() {
        driver_->drop({savedImage("light.tif", {{16, 16, 4}, glm::dmat3(0.5), "µm"}),
                       savedImage("electron.mrc", {{24, 24, 8}, glm::dmat3(2000), "Å"})});
        QCOMPARE(status().grid.value().unit, "µm");
        VERIFY_NEAR(status().grid.value().spacing().x, 0.2, 1e-9);
    }
};

const bool registered = registerSuite<QuestionsTest>("questions");

} // namespace
} // namespace voxloom::test::questions_suite

#include "QuestionsTest.moc"
