#include "core/base/Text.h"
#include "core/io/streamlines/StreamlineFile.h"
#include "core/io/text/PointList.h"
#include "tests/support/Suite.h"
#include "tests/support/Synthetic.h"
#include "tests/support/engine/Segmenting.h"

#include <glm/ext/matrix_transform.hpp>

#include <cstring>
#include <random>

namespace voxloom::test::formats_suite {
namespace {

using Random = std::mt19937;

double uniform(Random& random, double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
}

/// Oblique, of either handedness, with unequal voxels.
Grid randomGrid(Random& random) {
    const auto vector = [&](double low, double high) {
        return glm::dvec3{uniform(random, low, high), uniform(random, low, high), uniform(random, low, high)};
    };
    const glm::dmat4 placed =
        glm::rotate(glm::translate(glm::dmat4(1), vector(-90, 90)), uniform(random, 0, 6), vector(-1, 1));
    return {.shape = vector(2, 9),
            .voxelToWorld = glm::scale(placed, vector(0.5, 4) * glm::dvec3(random() % 2 == 0 ? 1 : -1, 1, 1))};
}

Attribute randomAttribute(Random& random, std::size_t rows, int components) {
    std::vector<float> values(rows * components);
    std::ranges::generate(values, [&] { return static_cast<float>(uniform(random, -5, 5)); });
    const auto bytes = std::as_bytes(std::span(values));
    return {DataType::Float32, components, {bytes.begin(), bytes.end()}};
}

Streamlines randomLines(Random& random) {
    Streamlines lines{.reference = randomGrid(random)};
    for (auto count = 2 + random() % 20; count > 0; --count) {
        for (auto points = 1 + random() % 30; points > 0; --points) {
            lines.points.emplace_back(uniform(random, -99, 99), uniform(random, -99, 99), uniform(random, -99, 99));
        }
        lines.endLine();
    }
    lines.perPoint["colour"] = randomAttribute(random, lines.points.size(), 3);
    lines.perLine["weight"] = randomAttribute(random, lines.count(), 1);
    lines.groups["left"] = {{0, lines.count() - 1}, {{"volume", randomAttribute(random, 1, 1)}}};
    return lines;
}

class FormatsTest : public Suite {
    Q_OBJECT

    Gradients readTables(const std::string& bval, const std::string& bvec) {
        io::writeText(scratch("t.bval"), bval);
        io::writeText(scratch("t.bvec"), bvec);
        return io::readGradients({scratch("t.bval"), scratch("t.bvec"), {}}, "t.nii", centredGrid({2, 2, 2}, {1, 1, 1}),
                                 4);
    }

private slots:
    void imagesSurviveWritingAndReading() {
        for (unsigned seed = 0; seed < 30; ++seed) {
            Random random(seed);
            auto volume =
                Volume::zeros(randomGrid(random), static_cast<int>(1 + seed % 3), static_cast<DataType>(seed % 10));
            std::ranges::generate(volume.bytes, [&] { return static_cast<std::byte>(random()); });
            const auto file = scratch(std::array{"image.nii", "image.nii.gz", "image.nrrd"}.at(seed / 10));
            io::writeVolume(file, volume);
            const auto read = io::readVolume(file).volume;
            QVERIFY(read.grid.matches(volume.grid));
            QVERIFY(read.type == volume.type && read.frames == volume.frames && read.bytes == volume.bytes);
        }
    }

    void mapsAndStacksKeepValuesAndSpacing() {
        for (unsigned seed = 0; seed < 40; ++seed) {
            Random random(seed);
            const bool isMap = seed < 20;
            const Grid oblique = randomGrid(random);
            Grid grid = centredGrid(oblique.shape, oblique.spacing());
            grid.unit = isMap ? "Å" : "µm";
            grid.voxelToWorld[3] = isMap ? grid.voxelToWorld[3] : glm::dvec4(0, 0, 0, 1);
            auto volume = Volume::zeros(grid, seed % 3 == 0 ? 6 : 1, static_cast<DataType>(seed % 10));
            // Wide types get labels beyond 16 bits.
            withType(volume.type, [&]<class T>(T) {
                std::ranges::generate(volume.stored<T>(), [&] { return static_cast<T>(random() % 1000000); });
            });
            const auto file = scratch(isMap ? "map.mrc" : "stack.tif");
            QCOMPARE(io::writeVolume(file, volume, volume.frames > 1 ? 2 : 1), "");
            const auto read = io::readVolume(file).volume;
            QVERIFY(read.grid.matches(grid) && read.grid.unit == grid.unit && read.frames == volume.frames);
            for (int frame = 0; frame < volume.frames; ++frame) {
                QCOMPARE(read.frame(frame), volume.frame(frame));
            }
            volume.grid = oblique;
            VERIFY_MENTIONS(io::writeVolume(file, volume).c_str(), "orientation");
        }
        auto labels = Volume::zeros(centredGrid({1, 1, 1}, {1, 1, 1}), 1, DataType::UInt32);
        labels.stored<std::uint32_t>()[0] = 16777217;
        VERIFY_MENTIONS(refusalOf([&] { io::writeVolume(scratch("labels.mrc"), labels); }), "exactly");
        labels = Volume::zeros(labels.grid, 1, DataType::UInt64);
        labels.stored<std::uint64_t>()[0] = (std::uint64_t{1} << 60U) + 1;
        VERIFY_MENTIONS(refusalOf([&] { io::writeVolume(scratch("labels.mrc"), labels); }), "exactly");
    }

    void anOlderFeiFileHasItsPixelSizeInItsExtendedHeader() {
        const Volume written = volumeOf({5, 4, 3}, [](glm::ivec3 voxel) { return voxel.x + voxel.z; });
        Volume placeholder = written;
        placeholder.grid.unit = "Å";
        io::writeVolume(scratch("fei.mrc"), placeholder);
        auto bytes = contentsOf(scratch("fei.mrc")).insert(1024, 128, '\0');
        const auto put = [&](std::size_t offset, auto number) {
            std::memcpy(&bytes.at(offset), &number, sizeof number);
        };
        put(92, 128);
        put(1068, 3.36e-9F);
        for (const auto& [label, size] : {std::pair{"    Fei Company", 33.6}, {"Another company", 1.0}}) {
            io::writeText(scratch("fei.mrc"), bytes.replace(224, 15, label));
            const auto read = io::readVolume(scratch("fei.mrc")).volume;
            QCOMPARE(read.grid.spacing(), glm::dvec3(size));
            QCOMPARE(read.frame(), written.frame());
        }
    }

    void aStackKeepsItsTimeStepAndGainsNoSliceSpacing() {
        auto volume = Volume::zeros({.shape = {4, 3, 2}, .unit = "µm", .given = Geometry::PixelSize}, 2);
        volume.seconds = 2.5;
        for (const auto* name : {"stack.tif", "stack.ome.tif", "stack.ome.zarr", "stack.h5"}) {
            io::writeVolume(scratch(name), volume);
            const auto read = io::readVolume(scratch(name)).volume;
            QVERIFY2(read.grid.given <= Geometry::PixelSize, name);
            QCOMPARE(read.seconds, Path(name).extension() == ".h5" ? 0 : 2.5);
        }
    }

    void aTiffOfSingleBitsIsAMaskUnlessItClaimsFloats() {
        const auto file = scratch("bits.tif");
        const auto write = [&](std::uint16_t sampleFormat) {
            // The header, two rows of ten bits that are each padded to two bytes, and the count of tags.
            std::vector<std::uint16_t> words{0x4949, 42, 12, 0, 0x40A0, 0x8001, 7};
            // The width, height, bits, black as zero, where the rows are, their bytes, and the format.
            const std::map<std::uint16_t, std::uint16_t> tags{{256, 10}, {257, 2}, {258, 1},           {262, 1},
                                                              {273, 8},  {279, 4}, {339, sampleFormat}};
            for (const auto& [tag, value] : tags) {
                words.insert(words.end(), {tag, 3, 1, 0, value, 0});
            }
            words.insert(words.end(), {0, 0});
            io::OutputFile output(file);
            output.write(std::as_bytes(std::span(words)));
            output.commit();
        };
        write(1);
        QCOMPARE(io::readVolume(file).volume.frame(),
                 (std::vector<float>{1, 0, 1, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0}));
        write(3);
        VERIFY_MENTIONS(refusalOf([&] { std::ignore = io::readVolume(file); }), "bits.tif has samples of 1 bits");
    }

    void aFaultInADetachedDataFileNamesItsHeader() {
        const std::map<std::string, std::string> headers{
            {"apart.mih",
             "mrtrix image\ndim: 2,2,1\nvox: 1,1,1\nlayout: +0,+1,+2\ndatatype: UInt8\nfile: voxels.dat\n"},
            {"apart.mhd", "ObjectType = Image\nNDims = 3\nDimSize = 2 2 1\nElementType = MET_UCHAR\n"
                          "ElementDataFile = voxels.dat\n"},
            {"apart.nhdr",
             "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 2 2 1\nencoding: raw\ndata file: voxels.dat\n"}};
        for (const auto& [name, text] : headers) {
            const auto header = scratch(name);
            const auto refusal = [&] { return refusalOf([&] { std::ignore = io::readVolume(header); }); };
            io::writeText(header, text);
            io::writeText(scratch("voxels.dat"), "ABCD");
            QCOMPARE(io::readVolume(header).volume.frame(), (std::vector<float>{65, 66, 67, 68}));
            io::writeText(scratch("voxels.dat"), "AB");
            VERIFY_MENTIONS(refusal(), header.c_str());
            std::filesystem::remove(scratch("voxels.dat"));
            VERIFY_MENTIONS(refusal(), header.c_str());
        }
        VERIFY_MENTIONS(refusalOf([&] { std::ignore = io::readVolume(scratch("apart.mih")); }),
                        "voxels.dat does not exist");
    }

    void aFolderOfSlicesIsReadInNaturalOrder() {
        const auto folder = scratch("slices");
        std::filesystem::create_directory(folder);
        for (int number = 0; number < 12; ++number) {
            writeImage(folder / ("slice" + std::to_string(number) + ".TIF"), centredGrid({3, 2, 1}, {1, 1, 1}), 1,
                       [&](glm::dvec3, int) { return number; });
        }
        io::writeText(folder / "._slice0.TIF", "not an image");
        const auto volume = io::readVolume(folder).volume;
        QCOMPARE(volume.grid.shape, glm::ivec3(3, 2, 12));
        QVERIFY(std::ranges::is_sorted(volume.frame()));
        writeImage(folder / "slice12.tif", centredGrid({2, 2, 1}, {1, 1, 1}), 1, [](glm::dvec3, int) { return 0; });
        VERIFY_MENTIONS(refusalOf([&] { std::ignore = io::readVolume(folder); }), "slice12.tif differs");
    }

    void linesSurviveEveryFormatWithTheDataThatItHolds() {
        for (unsigned seed = 0; seed < 30; ++seed) {
            Random random(seed);
            const auto lines = randomLines(random);
            const std::string format = std::array{".tck", ".trk", ".trx"}.at(seed % 3);
            io::writeStreamlines(scratch("lines" + format), lines);
            const auto read = io::readStreamlines(scratch("lines" + format));
            QCOMPARE(read.offsets, lines.offsets);
            QVERIFY(std::ranges::equal(read.points, lines.points, [](glm::vec3 first, glm::vec3 second) {
                return glm::distance(first, second) < 1e-3F;
            }));
            QCOMPARE(read.perPoint == lines.perPoint && read.perLine == lines.perLine, format != ".tck");
            QCOMPARE(read.groups == lines.groups, format == ".trx");
            QCOMPARE(io::lossOnWriting("lines" + format, lines).empty(), format == ".trx");
        }
    }

    void aFileCutAnywhereIsRefusedByName() {
        for (unsigned seed = 0; seed < 210; ++seed) {
            Random random(seed);
            const auto file = scratch(std::string("cut") +
                                      std::array{".tck", ".trk", ".trx", ".nii", ".nii.gz", ".mrc"}.at(seed % 6));
            const bool isLines = io::isStreamlineFile(file);
            isLines ? io::writeStreamlines(file, randomLines(random))
                    : (void)io::writeVolume(file, Volume::zeros(randomGrid(random), 3));
            // A TCK that lacks only its closing mark has lost nothing.
            std::filesystem::resize_file(file,
                                         random() % (std::filesystem::file_size(file) - (seed % 6 == 0 ? 12 : 0)));
            VERIFY_MENTIONS(refusalOf([&] { isLines ? (void)io::readStreamlines(file) : (void)io::readVolume(file); }),
                            file.c_str());
        }
    }

    void damagedBytesNeverDoWorseThanARefusal() {
        for (unsigned seed = 0; seed < 600; ++seed) {
            Random random(seed);
            const auto file = scratch(std::string("damaged") +
                                      std::array{".tck", ".trk", ".trx", ".nii", ".mrc", ".tif"}.at(seed % 6));
            const bool isLines = io::isStreamlineFile(file);
            isLines ? io::writeStreamlines(file, randomLines(random))
                    : (void)io::writeVolume(file, Volume::zeros(randomGrid(random), 3));
            auto bytes = contentsOf(file);
            for (int blow = 0; blow < 12; ++blow) {
                bytes[random() % std::min<std::size_t>(bytes.size(), 1100)] = static_cast<char>(random());
            }
            io::writeText(file, bytes);
            const auto refusal =
                refusalOf([&] { isLines ? (void)io::readStreamlines(file) : (void)io::readVolume(file); });
            QVERIFY2(refusal.isEmpty() || refusal.contains(file.c_str()), qPrintable(refusal));
        }
    }

    void anUnfinishedWriteLeavesTheOldFile() {
        const auto file = scratch("folder") / "old.tck";
        std::filesystem::create_directory(file.parent_path());
        io::writeText(file, "old");
        io::openStreamlineWriter(file, {})->append({});
        QCOMPARE(contentsOf(file), "old");
        QCOMPARE(std::distance(std::filesystem::directory_iterator(file.parent_path()), {}), 1);
    }

    void pointListsGoByTheirTitlesAndLoseNoRow() {
        const auto read = [&](const std::string& text) {
            io::writeText(scratch("points.csv"), text);
            return io::readPointList(scratch("points.csv"), {{9, 9, 9}});
        };
        for (const auto* text :
             {"1.5 2 3\n4 5 6", "Z;Y;X\n3;2;1,5\n6;5;4", "name,x,y,z,state\nleft,1.5,2,3,done\nright,4,5,6,done",
              ",x,y,z\n0,1.5,2,3\n1,4,5,6"}) {
            QVERIFY2(read(text) == (std::vector<glm::dvec3>{{1.5, 2, 3}, {4, 5, 6}}), text);
        }
        VERIFY_MENTIONS(refusalOf([&] { read("x,y,z\nn/a,2,3\n4,5,6"); }), "'n/a' on line 2");
    }

    void gradientTablesReadTheSameHoweverTheyWereSaved() {
        const std::string rows = "0 1 0 0.6\n0 0 1 0\n0 0 0 0.8\n";
        const std::vector<std::pair<std::string, std::string>> forms{
            {"0 1000 1000 1000\n", rows},
            {"0\n1000\n1000\n1000", "0 0 0\n1 0 0\n0 1 0\n0.6 0 0.8"},
            {"0,1000,1000,1000\r\n", "0,1,0,0.6\r\n0,0,1,0\r\n0,0,0,0.8\r\n\r\n"},
            {"\xEF\xBB\xBF"
             "0\t1e3\t1000.0\t1000\t\n",
             "# vectors\nx\ty\tz\n0\t0\t0\n1\t0\t0\n\n0\t1\t0\n0.6\t0\t0.8\n"},
            {"5 1000 1000 1000", "0.577 1 0 0.6\n0.577 0 1 0\n0.577 0 0 0.8\n"},
            {"0 1000 1000 1000", "NaN 1 0 0.6\nNaN 0 1 0\nNaN 0 0 0.8\n"}};
        for (const auto& [bval, bvec] : forms) {
            const auto gradients = readTables(bval, bvec);
            QVERIFY(!gradients.at(0).isWeighted());
            // The grid is right-handed, so FSL's x is negated.
            QCOMPARE_LT(glm::distance(gradients.at(3).direction, glm::dvec3(-0.6, 0, 0.8)), 1e-9);
            QCOMPARE(gradients.at(3).b, 1000.0);
        }
        VERIFY_MENTIONS(refusalOf([&] { readTables("0 1000 1000", rows); }),
                        "t.bval has 3 values, but t.nii has 4 volumes");
        VERIFY_MENTIONS(refusalOf([&] { readTables("0 1000 1000 1000", "0 1 0 0\n0 0 1\n0 0 0 1"); }), "t.bvec");
    }
};

const bool registered = registerSuite<FormatsTest>("formats");

} // namespace
} // namespace voxloom::test::formats_suite

#include "FormatsTest.moc"
