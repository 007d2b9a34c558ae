#include "core/io/OutputFile.h"
#include "core/io/image/VolumeFile.h"
#include "tests/support/Suite.h"

#include <numeric>

namespace voxloom::test::volumes_suite {
namespace {

Path sample(const std::string& name) {
    return dataFile("../" + name).lexically_normal();
}

struct Listed {
    std::string file;
    /// x, y, z and frames.
    glm::ivec4 shape;
    std::string type;
    glm::dvec3 spacing;
    std::string unit;
    double sum;
    glm::ivec4 probe;
    double value;
};

/// From the data's own READMEs, where mrcfile, tifffile and SimpleITK read them.
std::vector<Listed> listedValues() {
    const glm::dvec3 none(1);
    const glm::dvec3 nuclei(0.1268, 0.1268, 0.2837);
    const glm::dvec3 head(3.4375, 3.4375, 3.8);
    return {
        {"mrc/3pqr-mode0.ccp4",
         {100, 69, 59, 1},
         "int8",
         {0.958532, 0.958532, 0.915521},
         "Å",
         -14814921,
         {33, 23, 19, 0},
         -46},
        {"mrc/test_data_multi0.map",
         {32, 30, 36, 1},
         "int8",
         {14.5, 18.33333, 17.27778},
         "Å",
         23570,
         {10, 10, 12, 0},
         1},
        {"mrc/test_image.mrc", {100, 100, 43, 1}, "int16", none, "voxel", 8603741, {33, 33, 14, 0}, 19},
        {"mrc/Custom_movie.mrc", {16, 16, 30, 1}, "uint16", none, "voxel", 9006430, {5, 5, 10, 0}, 810},
        {"mrc/float16.mrc",
         {64, 64, 1, 1},
         "float32",
         glm::dvec3(3.595312),
         "Å",
         168.485813,
         {21, 21, 0, 0},
         -1.574219},
        {"derived/EMD-3197_mode12.mrc",
         {20, 20, 20, 1},
         "float32",
         glm::dvec3(11.4),
         "Å",
         6268.88211,
         {6, 6, 6, 0},
         5.070312},
        {"derived/EMD-3197_bigendian.mrc",
         {20, 20, 20, 1},
         "float32",
         glm::dvec3(11.4),
         "Å",
         6268.89627,
         {6, 6, 6, 0},
         5.072085},
        {"tiff/DeconvolutionSampleVerticalGrid1AU-crop.tif",
         {150, 150, 21, 1},
         "uint8",
         {0.0219647, 0.0219647, 0.125},
         "µm",
         1012917,
         {50, 50, 7, 0},
         3},
        {"tiff/5channel.tif", {64, 64, 1, 5}, "uint8", none, "voxel", 4818020, {21, 21, 0, 1}, 216},
        {"tiff/2ch_ij.tif", {6, 15, 1, 10}, "uint8", none, "voxel", 153, {2, 5, 0, 2}, 1},
        {"derived/nuclei_zc_hyperstack.tif", {48, 40, 12, 2}, "uint8", nuclei, "µm", 992893, {16, 13, 4, 0}, 29},
        {"tiff/multi-channel-z-series.ome.tif", {439, 167, 5, 3}, "int8", none, "voxel", 51894749, {146, 55, 1, 1}, 32},
        {"derived/nuclei.ome.tif", {48, 40, 12, 1}, "uint8", nuclei, "µm", 789184, {16, 13, 4, 0}, 29},
        {"tiff/seq-1c-8b-tiled-bigtiff-20f3db0c.tiff", {16, 16, 1, 1}, "uint8", none, "voxel", 32640, {5, 5, 0, 0}, 85},
        {"derived/head_bigtiff.tif", {48, 62, 42, 1}, "uint8", none, "voxel", 3058332, {16, 20, 14, 0}, 77},
        {"nrrd/BallBinary30x30x30_gz.nrrd", {30, 30, 30, 1}, "int16", none, "mm", 3682296, {10, 10, 10, 0}, 257},
        {"nrrd/BallBinary30x30x30.nhdr", {30, 30, 30, 1}, "int16", none, "mm", 3682296, {10, 10, 10, 0}, 257},
        {"nrrd/nrrd.nhdr", {64, 64, 37, 1}, "int16", head, "mm", 79944614, {21, 21, 12, 0}, 2701},
        {"meta/mha.mha", {64, 64, 37, 1}, "int16", head, "mm", 79944614, {21, 21, 12, 0}, 2701},
        {"meta/HeadMRVolume.mhd", {48, 62, 42, 1}, "uint8", glm::dvec3(4), "mm", 3058332, {16, 20, 14, 0}, 77},
        {"dicom/ct_even", {16, 16, 5, 1}, "", {0.488281, 0.488281, 2.5}, "mm", -177320, {5, 5, 1, 0}, -59},
        {"dicom/ct_gap", {16, 16, 4, 1}, "", {0.488281, 0.488281, 205.0 / 3}, "mm", 571235, {5, 5, 1, 0}, 609}};
}

double sumOf(const Volume& volume, int frame) {
    const auto values = volume.frame(frame);
    return std::accumulate(values.begin(), values.end(), 0.0);
}

class VolumesTest : public Suite {
    Q_OBJECT

public:
    VolumesTest() { dataFolder = "../volume-formats"; }

private:
    static io::VolumeFile read(const std::string& name, io::UnevenSlices uneven = io::UnevenSlices::Ask) {
        return io::readVolume(sample("volume-formats/" + name), ignoreProgress, {uneven});
    }

private slots:
    void filesGiveTheirListedValues() {
        for (const auto& listed : listedValues()) {
            const auto volume = read(listed.file, io::UnevenSlices::Stack).volume;
            const char* name = listed.file.c_str();
            QVERIFY2(glm::ivec4(volume.grid.shape, volume.frames) == listed.shape, name);
            QVERIFY2(listed.type.empty() || nameOf(volume.type) == listed.type, name);
            QVERIFY2(glm::distance(volume.grid.spacing() / listed.spacing, glm::dvec3(1)) < 1e-5 &&
                         volume.grid.unit == listed.unit,
                     name);
            QVERIFY2(std::abs(statisticsOf(volume).sum / listed.sum - 1) < 1e-7, name);
            QVERIFY2(std::abs(volume.at(volume.grid.indexOf(listed.probe), listed.probe.w) - listed.value) < 1e-5,
                     name);
        }
    }

    void channelsAreApart() {
        for (const auto& [name, channels, second] : {std::tuple{"tiff/5channel.tif", 5, 962588.0},
                                                     {"derived/nuclei_zc_hyperstack.tif", 2, 203709},
                                                     {"tiff/multi-channel-z-series.ome.tif", 3, 17298043},
                                                     {"tiff/BigTIFFMotorola.tif", 3, 190578}}) {
            const auto file = read(name);
            QCOMPARE(file.channels, channels);
            QCOMPARE(sumOf(file.volume, 1), second);
        }
    }

    void gridsLieWhereTheyAreListed() {
        QVERIFY(read("meta/mha.mha").volume.grid.matches(read("nrrd/nrrd.nhdr").volume.grid));
        QCOMPARE_LT(glm::distance(read("dicom/ct_even").volume.grid.toWorld({0, 0, 0}), glm::dvec3(72.2, 143, -1.2375)),
                    1e-3);
        QVERIFY(read("dicom/ct_even").notes.empty());
        VERIFY_MENTIONS(refusalOf([] { read("dicom/ct_gap"); }), "uneven slices, from 1.25 to 202.5 mm");
        // Each of the four slices keeps its place among 165.
        const auto even = read("dicom/ct_gap", io::UnevenSlices::Interpolate).volume;
        VERIFY_NEAR(even.grid.spacing().z, 1.25, 1e-6);
        QCOMPARE(even.at(even.grid.indexOf({5, 5, 162})), 609.0);

        const auto groel = io::readVolume(sample("segment/emd_1080.map.gz")).volume;
        QCOMPARE_LT(glm::distance(groel.grid.toWorld({50, 50, 51}), glm::dvec3(0, 0, 2.7)), 1e-4);
        const auto crystal = io::readVolume(sample("segment/EMD-3001.map")).volume;
        QCOMPARE(crystal.grid.shape, glm::ivec3(43, 25, 73));
        QCOMPARE_LT(glm::length(crystal.grid.toWorld({21, 12, 0})), 1e-5);
        VERIFY_NEAR(std::acos(glm::dot(crystal.grid.axes()[0], crystal.grid.axes()[2])) * 180 / std::numbers::pi,
                    94.326, 1e-3);
        VERIFY_NEAR(statisticsOf(crystal).sum, 41.824560, 1e-5);
        const auto tiny = read("mrc/5i55_tiny.ccp4").volume;
        QCOMPARE_LT(glm::length(tiny.grid.toWorld({8, -50, -40})), 1e-4);
        for (const auto* name : {"crystal.mrc", "crystal.nrrd", "crystal.nii"}) {
            io::writeVolume(scratch(name), crystal);
            QVERIFY2(io::readVolume(scratch(name)).volume.grid.matches(crystal.grid), name);
        }
    }

    void hdf5DatasetsAreChosenByName() {
        const auto file = sample("segment/1135_mini.h5").string();
        const auto raw = io::readVolume(file).volume;
        QCOMPARE(statisticsOf(raw).sum, 31636293.0);
        QCOMPARE_LT(glm::distance(raw.grid.spacing(), glm::dvec3(0.12678642, 0.12678642, 0.28371837)), 1e-7);
        QCOMPARE(std::ranges::count(io::readVolume(file + ":/label").volume.frame(), 0.0F), 1000000 - 231013);
        VERIFY_MENTIONS(refusalOf([&] { std::ignore = io::readVolume(file + ":/cells"); }), "It has: /label, /raw");
        // 100 pixels to the inch is no voxel size.
        QCOMPARE(io::readVolume(sample("segment/100_fiberform.tif")).volume.grid.unit, "voxel");
    }

    void truncatedFilesAreRefusedByName() {
        for (const std::string name : {"volume-formats/meta/mha.mha", "volume-formats/dicom/ct_even/2392",
                                       "volume-formats/tiff/5channel.tif", "volume-formats/derived/nuclei.ome.tif",
                                       "volume-formats/tiff/DeconvolutionSampleVerticalGrid1AU-crop.tif",
                                       "segment/1135_mini.h5", "segment/emd_1080.map.gz"}) {
            const auto whole = contentsOf(sample(name));
            const auto file = scratch(Path(name).filename());
            for (const double share : {0.02, 0.5, 0.9}) {
                io::writeText(file,
                              whole.substr(0, static_cast<std::size_t>(share * static_cast<double>(whole.size()))));
                QVERIFY2(refusalOf([&] { std::ignore = io::readVolume(file); }).contains(file.c_str()),
                         qPrintable(QString("%1 at %2").arg(name.c_str()).arg(share)));
            }
        }
        io::writeText(scratch("HeadMRVolume.mhd"), contentsOf(sample("volume-formats/meta/HeadMRVolume.mhd")));
        VERIFY_MENTIONS(refusalOf([&] { std::ignore = io::readVolume(scratch("HeadMRVolume.mhd")); }),
                        "missing or short");
        io::writeText(scratch("HeadMRVolume.raw"), "short");
        VERIFY_MENTIONS(refusalOf([&] { std::ignore = io::readVolume(scratch("HeadMRVolume.mhd")); }),
                        "missing or short");
    }
};

const bool registered = registerSuite<VolumesTest>("volumes");

} // namespace
} // namespace voxloom::test::volumes_suite

#include "VolumesTest.moc"
