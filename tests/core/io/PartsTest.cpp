#include "core/base/Text.h"
#include "core/compute/Random.h"
#include "core/image/Images.h"
#include "tests/support/Program.h"
#include "tests/support/Suite.h"
#include "tests/support/Synthetic.h"

namespace voxloom::test::parts_suite {
namespace {

Volume patternOf(glm::ivec3 shape, int frames) {
    auto volume = Volume::zeros({shape, glm::dmat4({0.5, 0, 0, 0}, {0, 0.5, 0, 0}, {0, 0, 0.5, 0}, {0, 0, 0, 1}), "µm"},
                                frames, DataType::UInt16);
    volume.grid.given = Geometry::VoxelSize;
    for (std::size_t index = 0; index < volume.stored<std::uint16_t>().size(); ++index) {
        volume.stored<std::uint16_t>()[index] = static_cast<std::uint16_t>(index * 7 % 65521);
    }
    return volume;
}

/// Parts of images, and images that are larger than the memory for them.
class PartsTest : public Suite {
    Q_OBJECT

    /// Boxes at random have the whole's values, in the same places of the world.
    static void verifyParts(const Path& file, Parameters recipe = Parameters(fileParameters())) {
        const Volume whole = readImage(file, recipe).volume;
        for (int number = 0; number < 4; ++number) {
            const glm::ivec3 low =
                glm::vec3(Rng(8, number).uniform(0, 0)) * glm::vec3(number > 0 ? whole.grid.shape : glm::ivec3(0));
            const glm::ivec3 sizes =
                1 + glm::ivec3(glm::vec3(Rng(8, number).uniform(1, 0)) * glm::vec3(whole.grid.shape - low));
            const auto along = [&](int axis) {
                return std::to_string(low[axis]) + ":" +
                       (number == 0 && axis < 2 ? "" : std::to_string(low[axis] + sizes[axis]));
            };
            const Volume part = readImage(file, recipe.set("within", join({along(0), along(1), along(2)}, ","))).volume;
            QCOMPARE(part.frames, whole.frames);
            QCOMPARE(part.grid.shape.z, sizes.z);
            QCOMPARE_LT(glm::distance(part.grid.toWorld({1, 1, 1}), whole.grid.toWorld(low + 1)),
                        1e-6 * whole.grid.smallestSpacing());
            std::size_t wrong = 0;
            for (std::size_t index = 0; index < part.grid.voxelCount() * part.frames; ++index) {
                const auto frame = static_cast<int>(index / part.grid.voxelCount());
                const std::size_t voxel = index % part.grid.voxelCount();
                const double expected = whole.at(whole.grid.indexOf(low + part.grid.voxelAt(voxel)), frame);
                wrong += part.at(voxel, frame) != expected && !std::isnan(expected) ? 1 : 0;
            }
            QVERIFY2(wrong == 0, (file.string() + " " + recipe.text("within")).c_str());
        }
    }

    [[nodiscard]] Finished runIn16Megabytes(const std::string& line) const {
        return runInShell("VOXLOOM_FILE_LIMIT=16M voxloom " + line, scratch(""));
    }

private slots:
    void everyFormatGivesAnyPart() {
        for (const std::string format : {".nii", ".nii.gz", ".mrc", ".tif", ".ome.tif", ".h5", ".zarr", ".nrrd"}) {
            for (const int frames : {1, 6}) {
                const Path file = scratch("pattern" + std::to_string(frames) + format);
                io::writeVolume(file, patternOf({70, 45, frames > 1 ? 5 : 67}, frames), frames > 1 ? 2 : 1);
                QCOMPARE(io::readLayout(file).has_value(), format != ".nii.gz" && format != ".nrrd");
                verifyParts(file);
            }
        }
    }

    void publicFilesGiveAnyPart() {
        if (!std::filesystem::exists(dataFile("../microscopes"))) {
            QSKIP("The test data is missing.");
        }
        int files = 0;
        for (const std::string folder : {"microscopes/ims", "microscopes/zarr", "microscopes/generated",
                                         "volume-formats/mrc", "volume-formats/tiff"}) {
            for (const auto& entry : std::filesystem::directory_iterator(dataFile("../" + folder))) {
                if (refusalOf([&] { std::ignore = io::readVolume(entry.path()); }).isEmpty()) {
                    verifyParts(entry.path());
                    ++files;
                }
            }
        }
        QCOMPARE_GT(files, 20);
    }

    void aVoxelSizeIsThatOfTheFinestLevel() {
        io::writeVolume(scratch("levels.zarr"), patternOf({300, 20, 20}, 1));
        const auto recipe = parametersOf(fileParameters(), {"level=1", "spacing=3"});
        const Grid coarse = readImage(scratch("levels.zarr"), recipe).volume.grid;
        QCOMPARE(coarse.spacing(), glm::dvec3(6));
        QCOMPARE(coarse.toWorld({0, 0, 0}), glm::dvec3(1.5));
        verifyParts(scratch("levels.zarr"), recipe);
        // The voxel at x = 600 is number 200.
        const Grid cube = readImage(scratch("levels.zarr"),
                                    parametersOf(fileParameters(), {"spacing=3", "around=600,0,1e9", "side=16"}))
                              .volume.grid;
        QCOMPARE(cube.shape, glm::ivec3(16));
        QCOMPARE(cube.toWorld({0, 0, 0}), 3.0 * glm::dvec3(192, 0, 4));
    }

    void convertStreamsWhatMemoryCannotHold() {
        for (const int frames : {1, 2}) {
            const Volume volume = patternOf({301 / frames, 61, 601}, frames);
            io::writeVolume(scratch("large.tif"), volume, frames);
            io::writeVolume(scratch("held.zarr"), volume, frames);
            const auto finished = runIn16Megabytes("convert large.tif -o streamed.zarr --force");
            QVERIFY2(finished.status == 0, qPrintable(finished.errors));
            QCOMPARE(io::readVolume(scratch("streamed.zarr")).levels, 3);
            for (int level = 0; level < 3; ++level) {
                const Volume held = io::readVolume(scratch("held.zarr"), ignoreProgress, {.level = level}).volume;
                const Volume streamed =
                    io::readVolume(scratch("streamed.zarr"), ignoreProgress, {.level = level}).volume;
                QVERIFY(streamed.bytes == held.bytes && streamed.grid.matches(held.grid));
            }
            QCOMPARE(runIn16Megabytes("convert streamed.zarr -o again.nii.gz --force").status, frames > 1 ? 2 : 0);
            QVERIFY(frames > 1 || io::readVolume(scratch("again.nii.gz")).volume.bytes == volume.bytes);
        }
    }

    void aCommandNamesTheWaysToReadLess() {
        const auto refused = runIn16Megabytes("measure streamed.zarr -o table.csv");
        QCOMPARE(refused.status, 2);
        VERIFY_MENTIONS(refused.errors, "--within or --around, or a coarser --level");
        QCOMPARE(runIn16Megabytes("filter streamed.zarr -o filtered.nii --within 10:50,:,500:540").status, 0);
        QCOMPARE(io::readVolume(scratch("filtered.nii")).volume.grid.toWorld({0, 0, 0}), glm::dvec3(5, 0, 250));
        VERIFY_MENTIONS(runIn16Megabytes("filter streamed.zarr -o other.nii --within 0:9,0:9,0:700").errors,
                        "--within must end at 601");
    }

    void aDamagedChunkStopsAConversionAndLeavesNothing() {
        std::filesystem::resize_file(scratch("streamed.zarr/0/c/1/7/0/0"), 100);
        const auto finished = runIn16Megabytes("convert streamed.zarr -o broken.zarr");
        QCOMPARE(finished.status, 2);
        VERIFY_MENTIONS(finished.errors, "streamed.zarr is truncated or damaged");
        QVERIFY(!std::filesystem::exists(scratch("broken.zarr")));
    }
};

const bool registered = registerSuite<PartsTest>("parts");

} // namespace
} // namespace voxloom::test::parts_suite

#include "PartsTest.moc"
