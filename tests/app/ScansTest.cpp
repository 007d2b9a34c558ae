#include "core/base/Text.h"
#include "core/io/OutputFile.h"
#include "core/io/hdf5/Hdf5File.h"
#include "core/io/image/SliceWriter.h"
#include "tests/support/Program.h"
#include "tests/support/Suite.h"
#include "tests/support/engine/Tomography.h"

namespace voxloom::test::scans_suite {
namespace {

constexpr glm::ivec3 shape{64, 6, 60};

/// Each row is more opaque than the last.
double attenuationAt(glm::ivec3 pixel) {
    return (1 + pixel.y) * projected(softBlobs(30), 3.0 * pixel.z, pixel.x - 32);
}
double flatAt(glm::ivec3 pixel) {
    return 20000 + 300 * (pixel.x % 5) + 900 * pixel.y;
}
double countsAt(glm::ivec3 pixel) {
    return 100 + (flatAt(pixel) - 100) * std::exp(-attenuationAt(pixel));
}

Volume framesOf(glm::ivec3 size, const std::function<double(glm::ivec3)>& value) {
    auto frames = Volume::zeros({size, glm::dmat3(2.5), "µm"});
    for (std::size_t index = 0; index < frames.grid.voxelCount(); ++index) {
        frames.stored<float>()[index] = static_cast<float>(value(frames.grid.voxelAt(index)));
    }
    return frames;
}

struct Dataset {
    std::string name;
    Volume values;
    std::string unit;
};

Volume listOf(const Numbers& numbers) {
    return framesOf({numbers.size(), 1, 1}, [&](glm::ivec3 place) { return numbers[place.x]; });
}

void writeHdf5(const Path& path, const std::vector<Dataset>& datasets) {
    using io::Handle;
    const Handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    const Handle links(H5Pcreate(H5P_LINK_CREATE));
    H5Pset_create_intermediate_group(links.id, 1);
    for (const auto& [name, values, unit] : datasets) {
        const glm::vec<3, hsize_t> size(values.grid.shape);
        const std::array sizes{size.z, size.y, size.x};
        const int rank = size.y > 1 ? 3 : 1;
        const Handle data(H5Dcreate2(file.id, name.c_str(), H5T_NATIVE_FLOAT,
                                     Handle(H5Screate_simple(rank, &sizes.at(3 - rank), nullptr)).id, links.id,
                                     H5P_DEFAULT, H5P_DEFAULT));
        H5Dwrite(data.id, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.bytes.data());
        const Handle text(H5Tcopy(H5T_C_S1));
        H5Tset_size(text.id, unit.size() + 1);
        H5Awrite(
            Handle(H5Acreate2(data.id, "units", text.id, Handle(H5Screate(H5S_SCALAR)).id, H5P_DEFAULT, H5P_DEFAULT))
                .id,
            text.id, unit.c_str());
    }
}

/// The files that scans come in, and the command that reconstructs them.
class ScansTest : public Suite {
    Q_OBJECT

    [[nodiscard]] Finished command(const Settings& words, const std::string& output = "out.nii") const {
        return runVoxloom(
            Settings{"reconstruct", "--force", "--device", onGpu() ? "cuda" : "cpu", "-o", scratch(output)} + words);
    }
    /// The voxel size too must be the scan's.
    [[nodiscard]] double differenceFor(const Settings& words) const {
        if (const auto finished = command(words); finished.status != 0) {
            throw std::runtime_error(finished.errors.toStdString());
        }
        const auto volume = io::readVolume(scratch("out.nii")).volume;
        return differenceOf(volume, expected_) +
               std::abs(volume.grid.spacing().x / (volume.grid.unit == "µm" ? 2.5 : 1e9) - 1);
    }

    Volume expected_;
    Volume flats_ =
        framesOf({shape.x, shape.y, 2}, [](glm::ivec3 pixel) { return flatAt(pixel) + (pixel.z == 0 ? 50 : -50); });
    Volume darks_ = framesOf({shape.x, shape.y, 1}, [](glm::ivec3 /*pixel*/) { return 100; });

private slots:
    void initTestCase() {
        io::writeVolume(scratch("plain.tif"), framesOf(shape, attenuationAt));
        expected_ = reconstructOn(engine(), scratch("plain.tif")).volume;
        QCOMPARE_LT(
            errorOf(expected_, [](glm::dvec2 place) { return 6 * valueAt(softBlobs(30), place); }, 30, 5), 0.06);
    }

    void aFacilitysOwnLayoutIsFoundByItsShapes() {
        Numbers keys(62, 0);
        keys[0] = 2;
        keys[1] = 1;
        const auto frames = framesOf({shape.x, shape.y, 62}, [](glm::ivec3 pixel) {
            return pixel.z > 1 ? countsAt(pixel - glm::ivec3(0, 0, 2)) : (pixel.z > 0 ? flatAt(pixel) : 100);
        });
        std::vector<Dataset> datasets{{"/entry1/instrument/pco/data", frames},
                                      {"/entry1/instrument/tomo/imagekey", listOf(keys)},
                                      {"/entry1/instrument/tomo/ss1_theta", listOf(evenAngles(62, 3, -6)), "deg"},
                                      {"/entry1/instrument/ring/current", listOf(evenAngles(62, 0.1))}};
        writeHdf5(scratch("own.nxs"), datasets);
        QCOMPARE_LT(differenceFor({scratch("own.nxs"), "--pixel-size", "2.5"}), 1e-4);
        datasets.push_back({"/entry1/instrument/tomo/mirror_angle", listOf(evenAngles(62, 1))});
        datasets.push_back({"/entry2/data", darks_});
        writeHdf5(scratch("own.nxs"), datasets);
        VERIFY_MENTIONS(command({scratch("own.nxs")}).errors, "Set --frames-at");
        VERIFY_MENTIONS(command({scratch("own.nxs"), "--entry", "entry1"}).errors, "Set --angles-at");
        VERIFY_MENTIONS(command({scratch("own.nxs"), "--entry", "entry3"}).errors, "has nothing at /entry3");
        QCOMPARE_LT(differenceFor({scratch("own.nxs"), "--pixel-size", "2.5", "--entry", "entry1", "--angles-at",
                                   "/entry1/instrument/tomo/ss1_theta"}),
                    1e-4);
    }

    void aFolderOfEdfFilesGivesTheSameVolume() {
        std::filesystem::create_directory(scratch("esrf"));
        const auto put = [&](const std::string& name, const std::function<double(glm::ivec3)>& value) {
            std::string header = "{\nHeaderID = EH:000001:000000:000000 ;\nByteOrder = LowByteFirst ;\nDataType = "
                                 "FloatValue ;\nDim_1 = 64 ;\nDim_2 = 6 ;\nSize = 1536 ;\n";
            header.resize(1022, ' ');
            const Volume image = framesOf({shape.x, shape.y, 1}, value);
            io::writeText(scratch("esrf/" + name + ".edf"),
                          header + "}\n" +
                              std::string(reinterpret_cast<const char*>(image.bytes.data()), image.bytes.size()));
        };
        for (int view = 0; view < shape.z; ++view) {
            put("bone_" + std::to_string(10'000 + view).substr(1),
                [&](glm::ivec3 pixel) { return countsAt({pixel.x, pixel.y, view}); });
        }
        put("refHST0000", flatAt);
        put("dark", [](glm::ivec3 /*pixel*/) { return 100; });
        put("darkend0000", [](glm::ivec3 /*pixel*/) { return 2000; });
        QCOMPARE_LT(differenceFor({scratch("esrf"), "--pixel-size", "2.5"}), 1e-4);
        std::filesystem::resize_file(scratch("esrf/bone_0031.edf"), 2000);
        VERIFY_MENTIONS(command({scratch("esrf")}).errors, "bone_0031.edf is truncated");
    }

    void hdf5ScansGiveTheSameVolume() {
        const std::string root = "/measurement/instrument/";
        writeHdf5(scratch("exchange.h5"), {{"/exchange/data", framesOf(shape, countsAt)},
                                           {"/exchange/data_white", flats_},
                                           {"/exchange/data_dark", darks_},
                                           {"/exchange/theta", listOf(evenAngles(60, std::numbers::pi / 60))},
                                           {root + "detector/actual_pixel_size_x", listOf({2.5}), "microns"},
                                           {root + "monochromator/energy", listOf({18000}), "eV"},
                                           {root + "sample/detector_distance", listOf({0.25}), "m"}});
        QCOMPARE_LT(differenceFor({scratch("exchange.h5")}), 1e-4);
        const auto opened = io::openProjections(scratch("exchange.h5"));
        QCOMPARE(std::pair(opened.energyKev, opened.distanceMm), std::pair(18.0, 250.0));

        // A dark, a flat, the projections with an invalid frame among them, and a flat.
        Numbers keys{2, 1};
        Numbers angles{0, 0};
        for (int view = 0; view < 61; ++view) {
            keys.push_back(view == 20 ? 3 : 0);
            angles.push_back(3 * (view > 20 ? view - 1 : view));
        }
        keys.push_back(1);
        angles.push_back(0);
        const auto frames = framesOf({shape.x, shape.y, keys.size()}, [&](glm::ivec3 pixel) {
            return std::array{countsAt({pixel.x, pixel.y, angles[pixel.z] / 3}),
                              flatAt(pixel) + (pixel.z == 1 ? 70 : -70), 100.0, 5.0}
                .at(static_cast<std::size_t>(keys[pixel.z]));
        });
        writeHdf5(scratch("scan.nx"), {{"/entry0000/instrument/detector/data", frames},
                                       {"/entry0000/instrument/detector/image_key", listOf(keys)},
                                       {"/entry0000/sample/rotation_angle", listOf(angles), "degree"},
                                       {"/entry0000/instrument/detector/x_pixel_size", listOf({2.5e-6}), "m"}});
        QCOMPARE_LT(differenceFor({scratch("scan.nx")}), 1e-4);
    }

    void tiffsAndTiltSeriesGiveTheSameVolume() {
        std::filesystem::create_directory(scratch("folder"));
        for (int view = 0; view < shape.z; ++view) {
            io::writeVolume(
                scratch("folder/tomo_" + std::to_string(view) + ".tif"),
                framesOf({shape.x, shape.y, 1}, [&](glm::ivec3 pixel) { return countsAt({pixel.x, pixel.y, view}); }));
        }
        io::writeVolume(scratch("folder/flat_000.tif"), flats_);
        io::writeVolume(scratch("folder/Dark01.tif"), darks_);
        QCOMPARE_LT(differenceFor({scratch("folder"), "--angles", "0:177"}), 1e-4);

        io::writeVolume(scratch("stack.tif"), framesOf(shape, countsAt));
        QCOMPARE_LT(differenceFor({scratch("stack.tif"), "--flats", scratch("folder/flat_000.tif"), "--darks",
                                   scratch("folder/Dark01.tif")}),
                    1e-4);
        io::writeVolume(scratch("sinos.tif"), framesOf({shape.x, shape.z, shape.y}, [](glm::ivec3 pixel) {
                            return std::exp(-attenuationAt({pixel.x, pixel.z, pixel.y}));
                        }));
        QCOMPARE_LT(differenceFor({scratch("sinos.tif")}), 1e-4);

        io::writeVolume(scratch("tilts.mrc"), framesOf(shape, attenuationAt));
        io::writeText(scratch("tilts.tlt"), "\xEF\xBB\xBF# tilt\r\n " +
                                                join(split(numbersText(evenAngles(60, 3)), ","), "\r\n") + "\r\n\r\n");
        QVERIFY(io::isProjectionFile(scratch("tilts.mrc")));
        QCOMPARE_LT(differenceFor({scratch("tilts.mrc")}), 1e-4);
    }

    void everyOutputHoldsTheSlicesAndTheirSize() {
        for (const std::string name : {"out.tif", "out.h5", "out.nii.gz", "out.mrc"}) {
            QCOMPARE(command({scratch("plain.tif"), "--slices", "2:5", "--memory", "1M"}, name).status, 0);
            const auto volume = io::readVolume(scratch(name)).volume;
            QCOMPARE(volume.grid.shape, glm::ivec3(64, 64, 3));
            VERIFY_NEAR(volume.grid.spacing().z, name == "out.mrc" ? 25000 : 2.5, 1e-2);
            QVERIFY(std::ranges::equal(volume.stored<float>(),
                                       std::as_const(expected_).stored<float>().subspan(2 * 64 * 64, 3 * 64 * 64),
                                       [](float one, float other) { return std::abs(one - other) < 1e-7; }));
        }
    }

    void badInputIsNamedAndLeavesNoFile() {
        io::writeText(scratch("few.txt"), "0\n1\n2\n");
        io::writeText(scratch("cut.tif"), contentsOf(scratch("plain.tif")).substr(0, 20000));
        io::writeText(scratch("text.h5"), "no scan");
        const std::string plain = scratch("plain.tif");
        for (const auto& [words, cause] :
             {std::pair{Settings{plain, "--angles", scratch("few.txt")}, "few.txt gives 3 angles, but there are 60"},
              {{plain, "--slices", "4:9"}, "within 0:6"},
              {{plain, "--center", "middle"}, "a number or auto"},
              {{plain, "--center", "900"}, "columns 0 to 63"},
              {{plain, "--memory", "10K"}, "--memory must be at least"},
              {{plain, "--flats", scratch("sinos.tif")}, "flats of 64 x 60"},
              {{scratch("cut.tif")}, "cut.tif is truncated"},
              {{scratch("text.h5")}, "text.h5 is truncated, damaged or not"}}) {
            const auto finished = command(words, "never.tif");
            VERIFY_MENTIONS(finished.errors, cause);
            QCOMPARE(finished.status, 2);
            QVERIFY(!std::filesystem::exists(scratch("never.tif")));
        }
    }

    void aScanTenTimesTheBudgetStaysWithinIt() {
        constexpr double budget = 12 << 20;
        const Grid grid{{128, 1024, 240}};
        const auto writer = io::openSliceWriter(scratch("large.mrc"), {grid}, {});
        for (int view = 0; view < grid.shape.z; ++view) {
            const auto frame =
                framesOf({128, 1024, 1}, [&](glm::ivec3 pixel) { return (pixel.x + pixel.y + view) % 17; });
            writer->append(frame.bytes);
        }
        writer->commit();
        QCOMPARE_GE(static_cast<double>(std::filesystem::file_size(scratch("large.mrc"))), 10 * budget);
        // What the program takes by itself is that of one slice of the same scan.
        const auto peakOf = [&](const Settings& more, const std::string& output) {
            std::ignore = command(Settings{scratch("large.mrc"), "--values", "attenuation", "--angles", "0:179",
                                           "--center", "64", "--report", scratch("report.json")} +
                                      more,
                                  output);
            return jsonOf(contentsOf(scratch("report.json")).c_str())["peak_host_bytes"].toDouble();
        };
        const double own = peakOf({"--slices", "0:1"}, "one.nii");
        QCOMPARE_LT(peakOf({"--memory", "12M"}, "tight.nii") - own, budget);
        QCOMPARE_GT(peakOf({}, "loose.nii") - own, 4 * budget);
        QCOMPARE_LT(
            differenceOf(io::readVolume(scratch("tight.nii")).volume, io::readVolume(scratch("loose.nii")).volume),
            1e-6);
    }
};

const bool registered = registerSuite<ScansTest>("scans");

} // namespace
} // namespace voxloom::test::scans_suite

#include "ScansTest.moc"
