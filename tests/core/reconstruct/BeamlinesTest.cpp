#include "tests/support/Program.h"
#include "tests/support/Suite.h"
#include "tests/support/engine/Tomography.h"

namespace voxloom::test::beamlines_suite {
namespace {

Path scanFile(const std::string& name) {
    return dataFile("../tomo/" + name);
}

/// The RMS of each column's mean less the median of the 11 means around it.
double stripesIn(const Volume& sinogram) {
    const glm::ivec3 shape = sinogram.grid.shape;
    Numbers means(shape.x);
    for (std::size_t index = 0; index < sinogram.grid.voxelCount(); ++index) {
        means[index % shape.x] += sinogram.at(index) / shape.y;
    }
    double squares = 0;
    for (int column = 0; column < shape.x; ++column) {
        Numbers around;
        for (int step = -5; step <= 5; ++step) {
            around.push_back(means[std::clamp(column + step, 0, shape.x - 1)]);
        }
        squares += std::pow(means[column] - median(around), 2) / shape.x;
    }
    return std::sqrt(squares);
}

/// Real scans, against the values that their README lists.
class BeamlinesTest : public Suite {
    Q_OBJECT

public:
    BeamlinesTest() { dataFolder = "../tomo"; }

private slots:
    void theToothMatchesItsReferenceSlice() {
        const auto reference = io::readVolume(scanFile("tooth_row0_fbp.tif")).volume;
        const auto errorAt = [&](const std::string& centre) {
            const auto slices =
                reconstructOn(engine(), scanFile("tooth.h5"), {"center=" + centre, "filter=ram-lak"}).volume;
            return errorOf(
                slices, [&](glm::dvec2 place) { return reference.at(reference.grid.indexOf({place + 320.0, 0})); },
                295);
        };
        QCOMPARE_LT(errorAt("296"), 1e-3);
        VERIFY_NEAR(errorAt("296.5"), 0.2, 0.02);
    }

    void theCommandFindsEachCentre() {
        for (const auto& [scan, centre] : {std::pair{Settings{scanFile("tooth.h5")}, 295.9},
                                           {{scanFile("pin_nxtomo.nxs")}, 85.8},
                                           {{scanFile("woodsino_0200.tif"), "--angles", "0:360"}, 252.8},
                                           {{scanFile("woodsino_0200.tif")}, 252.8}}) {
            const Settings options{
                "-o",       scratch("out.tif"),      "--force", "--center", "auto", "--report", scratch("report.json"),
                "--device", onGpu() ? "cuda" : "cpu"};
            QCOMPARE(runVoxloom(Settings{"reconstruct"} + scan + options).status, 0);
            VERIFY_NEAR(jsonOf(contentsOf(scratch("report.json")).c_str())["center"].toDouble(), centre, 0.5);
        }
    }

    void thePinIsCorrectedByItsOwnFlatAndDark() {
        const auto statistics = statisticsOf(
            reconstructOn(engine(), scanFile("pin_nxtomo.nxs"), {}, reconstruct::Shown::Attenuation).volume);
        VERIFY_NEAR(std::exp(-statistics.max), 0.056017, 1e-5);
        VERIFY_NEAR(std::exp(-statistics.min), 0.756106, 1e-5);
    }

    void theWoodLosesItsStripes() {
        const auto stripesWith = [&](const Settings& settings) {
            return stripesIn(
                reconstructOn(engine(), scanFile("woodsino_0200.tif"), settings, reconstruct::Shown::Attenuation)
                    .volume);
        };
        VERIFY_NEAR(stripesWith({}), 0.0038, 1e-5);
        QCOMPARE_LT(stripesWith({"remove-stripes=true"}), 0.0038 / 3);
    }

    void missingFramesAreNamed() {
        VERIFY_MENTIONS(refusalOf([&] { std::ignore = reconstructOn(engine(), scanFile("24888.nxs")); }),
                        "pco1-24888.hdf");
    }
};

const bool registered = registerSuite<BeamlinesTest>("beamlines");

} // namespace
} // namespace voxloom::test::beamlines_suite

#include "BeamlinesTest.moc"
