#include "core/base/Text.h"
#include "core/io/image/VolumeFile.h"
#include "core/io/streamlines/StreamlineFile.h"
#include "core/io/text/PointList.h"
#include "tests/support/Program.h"
#include "tests/support/Suite.h"
#include "tests/support/engine/Tomography.h"

#include <QJsonArray>

namespace voxloom::test::cases_suite {
namespace {

/// The commands with no option set, on the cases whose right values their README lists.
class CasesTest : public Suite {
    Q_OBJECT

    /// In a folder of the cases. $OUT is the scratch folder.
    Finished run(const std::string& folder, const std::string& words) {
        return runInShell("OUT='" + scratch("").string() + "'; voxloom " + words +
                              " --force --report \"$OUT/report.json\" --device " + (onGpu() ? "cuda" : "cpu"),
                          dataFile("../cases/" + folder));
    }

    QJsonObject reportOf(const std::string& folder, const std::string& words) {
        const auto finished = run(folder, words);
        return finished.status == 0 ? jsonOf(contentsOf(scratch("report.json")).c_str())
                                    : throw std::runtime_error(finished.errors.toStdString());
    }

    Volume reconstructed(const std::string& words) {
        reportOf("tomo", "reconstruct " + words + " -o $OUT/volume.nii");
        return io::readVolume(scratch("volume.nii")).volume;
    }

    /// The README's P.
    double probeOf(const std::string& words) {
        const Volume volume = reconstructed(words);
        double sum = 0;
        for (int near = 0; near < 9; ++near) {
            sum += volume.at(volume.grid.indexOf({81 + near % 3, 71 + near / 3, 2}));
        }
        return sum / 9;
    }

    /// A column of the CSV file that was written last.
    std::vector<std::string> columnOf(const std::string& title) {
        const auto rows = QString::fromStdString(contentsOf(scratch("table.csv"))).trimmed().split('\n');
        std::vector<std::string> cells;
        for (const auto& row : rows.mid(1)) {
            cells.push_back(row.split(',').at(rows.front().split(',').indexOf(title.c_str())).toStdString());
        }
        return cells;
    }

public:
    CasesTest() { dataFolder = "../cases"; }

private slots:
    void everyPointListHoldsTheSamePoints() {
        for (const auto* name :
             {"empty_cell", "fiji", "name_with_space", "napari", "titles_in_comment", "titles_with_units"}) {
            QVERIFY2(io::readPointList(dataFile(std::string("../cases/text/") + name + ".csv"), {{40, 40, 40}}) ==
                         (std::vector<glm::dvec3>{{10, 20, 30}, {30, 10, 15}}),
                     name);
        }
    }

    void theMaskHoldsWhereTheCoilIsWeak() {
        for (const std::string scan : {"mask_hole", "../../diffusion/prisma"}) {
            reportOf("diffusion", "fit " + scan + "/dwi.nii.gz -o $OUT/fit");
            const auto mask = io::readVolume(scratch("fit/mask.nii.gz")).volume;
            for (const glm::dvec3 place : {glm::dvec3(10, -2, 24), {-10, -2, 24}, {-12, 2, 6}, {0, -2, -10}}) {
                QCOMPARE(mask.at(mask.grid.indexOf(mask.grid.voxelNear(place))), 1.0);
            }
            // No adult's brain has more than 1.7 litres.
            QCOMPARE_LT(statisticsOf(mask).sum * std::abs(glm::determinant(mask.grid.voxelToWorld)), 1.7e6);
        }
    }

    void aCorticospinalTractIsFoundFromThePons() {
        const auto report =
            reportOf("diffusion", "track ../../diffusion/prisma/dwi.nii.gz -o $OUT/cst.tck --algorithm prob --seeds "
                                  "2000 --seed-sphere 0,-2,-10,8 --include -99,-99,55,99,99,99");
        QCOMPARE_GT(report["count"].toInt(), 20);
    }

    void nanIsLeftOutOfMeans() {
        reportOf("diffusion/nan_map", "dissect step15.tck --map half_nan.nii.gz --table $OUT/table.csv");
        VERIFY_NEAR(parseNumber(columnOf("mean_half_nan").at(0)).value(), 0.5, 1e-6);
    }

    void aThinRegionCatchesEveryLine() {
        for (const std::string lines : {"step15.tck", "compressed.tck"}) {
            QCOMPARE(reportOf("diffusion/thin_roi", "dissect " + lines + " --include plane.nii.gz")["count"].toInt(),
                     200);
            QCOMPARE(reportOf("diffusion/thin_roi", "dissect " + lines + " --exclude plane.nii.gz")["count"].toInt(),
                     0);
        }
    }

    void aProfileNamesItsEnds() {
        std::vector<std::string> ends;
        for (const std::string lines : {"subA.tck", "subB.tck"}) {
            reportOf("diffusion/profile_flip", "dissect " + lines + " --map ramp.nii.gz --profile $OUT/table.csv");
            ends.insert(ends.end(), {columnOf("from").at(0), columnOf("to").at(0)});
        }
        // The two run opposite ways along the map, and their names show it.
        QVERIFY(!ends[0].empty());
        QCOMPARE(ends[0], ends[3]);
        QCOMPARE(ends[1], ends[2]);
    }

    void peaksAndTensorsAreNoFods() {
        const auto peaks = run("diffusion/not_an_fod", "track peaks5.nii.gz -o $OUT/a.tck");
        QCOMPARE(peaks.status, 0);
        VERIFY_MENTIONS(peaks.errors, "The peaks are read in the world's axes");
        const auto tensors = run("diffusion/not_an_fod", "track tensor.nii.gz -o $OUT/b.tck");
        QCOMPARE(tensors.status, 2);
        VERIFY_MENTIONS(tensors.errors, "holds tensors");
    }

    void aBOf60IsUnweighted() {
        const auto report =
            reportOf("diffusion/b0_60", "track dwi.nii.gz -o $OUT/a.tck --algorithm csa-boot --seeds 200");
        VERIFY_MENTIONS(report["notes"][0].toString(), "b=0 to 60 (5), b=1500 (60)");
        QCOMPARE_GT(report["count"].toInt(), 0);
    }

    void labelsWithNoVoxelSizeLieOnTheirBalls() {
        for (const std::string labels : {"scene_labels_xy_only.tif", "scene_cp_masks.tif"}) {
            const auto report =
                reportOf("segment", join({"segment scene_zcyx.tif -o $OUT/a.tif --table $OUT/table.csv --markers",
                                          labels, "--mask", labels},
                                         " "));
            QCOMPARE(columnOf("voxels"), std::vector<std::string>(5, "317"));
            QCOMPARE(columnOf("mean_intensity"), std::vector<std::string>(5, "200"));
            VERIFY_MENTIONS(report["notes"][0].toString(), "channels, and the first is taken");
        }
    }

    void anObjectThatIsPaintedOutsideTheMaskIsARegion() {
        const auto report = reportOf("segment", "segment scene_zcyx.tif -o $OUT/a.tif --markers scene_labels.tif "
                                                "--mask scene_labels.tif --paint 6,2.5,3,0.6,9");
        QCOMPARE(report["count"].toInt(), 6);
    }

    void otsuIsTakenWithinTheMask() {
        const auto report =
            reportOf("segment", "segment core.tif -o $OUT/a.tif --preset grains --basins dark --mask core_mask.tif");
        VERIFY_NEAR(report["threshold"].toDouble(), 180.3, 0.1);
        QCOMPARE(report["count"].toInt(), 4);
    }

    void theCentreIsFoundByDefault() {
        for (const auto& [scan, centre] : {std::pair{"../../tomo/tooth.h5", 295.9},
                                           {"half_acquisition.h5", 20.3},
                                           {"aligned_section.mrc", 127.5},
                                           {"empty_middle_row.h5", 35.3},
                                           {"folder_als", 67.3},
                                           {"folder_white_spruce", 67.3},
                                           {"folder_tomcat", 67.3}}) {
            VERIFY_NEAR(reportOf("tomo", std::string("reconstruct ") + scan + " -o $OUT/a.tif")["center"].toDouble(),
                        centre, 0.1);
        }
    }

    void theValuesComeOutRight() {
        for (const auto* scan : {"half_blank_flats.h5", "zero_flats.h5", "folder_als", "folder_white_spruce",
                                 "folder_tomcat", "rad362.h5"}) {
            VERIFY_NEAR(probeOf(scan), 0.030, 0.001);
        }
        // Neither shows the open beam or the whole sample, which leaves an offset that no method can know.
        VERIFY_NEAR(probeOf("tube_counts.tif"), 0.020, 0.004);
        VERIFY_NEAR(probeOf("local_attenuation.tif --padding edge"), 0.020, 0.004);
    }

    void blankFlatsAreCounted() {
        VERIFY_MENTIONS(run("tomo", "reconstruct half_blank_flats.h5 -o $OUT/a.tif").errors,
                        "5 flats and 2 darks are used. Left out: 5 flats");
        VERIFY_MENTIONS(run("tomo", "reconstruct zero_flats.h5 -o $OUT/a.tif").errors, "0 flats and 2 darks are used");
    }

    void tiltSeriesGetTheirAnglesAndTheirContrast() {
        const Volume plain = reconstructed("ts_ali.mrc --angles=-60:60 --values counts");
        for (const auto* scan : {"ts_ali.mrc", "bf_notlt.mrc", "bf_signed.mrc"}) {
            QCOMPARE_LT(differenceOf(reconstructed(scan), plain), 1e-3);
        }
        std::filesystem::copy_file(dataFile("../cases/tomo/haadf_slab.mrc"), scratch("slab.mrc"));
        for (const auto* scan : {"haadf_slab.mrc", "$OUT/slab.mrc --angles haadf_slab.tlt"}) {
            const auto statistics = statisticsOf(reconstructed(scan));
            QCOMPARE_GT(statistics.max, -1.5 * statistics.min);
        }
    }

    void aDetectorUpsideDownIsTurnedBack() {
        const Volume volume = reconstructed("udflip.nx");
        const auto values = volume.frame();
        const auto brightestIn = [&](int slice) {
            return std::ranges::max(
                std::span(values).subspan(volume.grid.indexOf({0, 0, slice}), volume.grid.indexOf({0, 0, 1})));
        };
        QCOMPARE_GT(brightestIn(13), 3 * brightestIn(3));
    }

    void tooManyAnglesAreAQuestion() {
        const auto finished = run("tomo", "reconstruct shorttheta.h5 -o $OUT/a.tif");
        QCOMPARE(finished.status, 2);
        VERIFY_MENTIONS(finished.errors, "--angles");
        VERIFY_NEAR(probeOf("shorttheta.h5 --angles 0:175.5"), 0.030, 0.001);
    }
};

const bool registered = registerSuite<CasesTest>("cases");

} // namespace
} // namespace voxloom::test::cases_suite

#include "CasesTest.moc"
