#include "core/base/Text.h"
#include "core/compute/Random.h"
#include "core/io/OutputFile.h"
#include "core/reconstruct/PlanCache.h"
#include "core/reconstruct/Tables.h"
#include "tests/support/Program.h"
#include "tests/support/Suite.h"
#include "tests/support/engine/Segmenting.h"
#include "tests/support/engine/Tomography.h"

#include <numeric>

namespace voxloom::test::cones_suite {
namespace {

using namespace reconstruct;

/// Cone beams, tilted axes and iterative methods, on spheres whose projections are exact.
class ConesTest : public Suite {
    Q_OBJECT

    Spheres spheres_ = nestedSpheres(24);

    Reconstructed run(const Scanner& scanner, const Settings& settings = {}, std::optional<double> budget = {}) {
        io::writeVolume(scratch("scan.tif"), scanner.scan(spheres_));
        return reconstructOn(engine(), scratch("scan.tif"), scanner.settings() + settings, Shown::Volume, budget);
    }
    /// With what the scanner writes beside them.
    Path folderOf(const Scanner& scanner, const std::string& header, const std::string& text) {
        const Path folder = scratch("with " + header);
        std::filesystem::create_directory(folder);
        const Volume frames = scanner.scan(spheres_);
        for (int view = 0; view < frames.grid.shape.z; ++view) {
            io::writeVolume(folder / ("ball_" + std::to_string(10'001 + view).substr(1) + ".tif"),
                            volumeOf(
                                {scanner.detector, 1},
                                [&](glm::ivec3 pixel) {
                                    return std::round(
                                        60'000 * std::exp(-frames.at(frames.grid.indexOf({pixel.x, pixel.y, view}))));
                                },
                                DataType::UInt16));
        }
        io::writeText(folder / header, text);
        return folder;
    }

private slots:
    void fullShortAndOffsetScansHaveTheRightValues() {
        // So few pixels and views leave an error in a parallel beam too.
        const Scanner parallel{{64, 1}, evenAngles(60, 3)};
        const double sampling = parallel.errorOf(run(parallel).volume, spheres_, 0);
        for (const Scanner& scanner :
             {Scanner{{64, 61}, evenAngles(120, 3), 120, {1.3, 0}},
              Scanner{{64, 61}, evenAngles(108, 2, 40), 120, {-0.8, 0}},
              Scanner{{40, 61}, evenAngles(120, 3), 120, {11.2, 0}}, Scanner{{64, 1}, evenAngles(108, 2), 120}}) {
            const auto [volume, plan] = run(scanner);
            VERIFY_NEAR(plan.centre, (scanner.detector.x - 1) / 2.0 + scanner.offset.x, 0.15);
            QCOMPARE(plan.shaping.tilt, 0);
            VERIFY_NEAR(volume.grid.spacing().x, 1e5 / 120, 1e-6);
            // FDK is exact only in the plane of the source.
            QCOMPARE_LT(scanner.errorOf(volume, spheres_, 0), 1.1 * sampling);
            QCOMPARE_LT(scanner.errorOf(volume, spheres_, 30), 0.05);
        }
    }

    void aPreviewFromFewerViewsHasTheSameValues() {
        const Scanner scanner{{64, 24}, evenAngles(810, 360.0 / 810), 120};
        io::writeVolume(scratch("dense.tif"), scanner.scan(spheres_));
        const Backend& backend = engine().stages().backend();
        const auto chain = backend.makeChain(backend.device);
        chain->keepsFiltered = true;
        Cache cache(ignoreProgress);
        const auto planeFor = [&](const std::string& tilt, bool isPreview) {
            const auto recipe =
                parametersOf(reconstructParameters(), scanner.settings() + Settings{"center=31.5", tilt});
            const PlannedScan planned = planIn(cache, backend, {scratch("dense.tif"), recipe}, false);
            const Block plane{{0, 0, 12}, {64, 64, 1}};
            DeviceArray<float> values(*backend.device);
            chain->run({slabIn(cache, planned, {0, 24}), planned.plan, plane, Shown::Volume, false, isPreview},
                       {values.resize(plane.voxelCount()), 0, plane.shape, plane.corner}, ignoreProgress);
            auto slice = Volume::zeros({plane.shape});
            values.copyTo(slice.stored<float>().data());
            return slice;
        };
        const Volume full = planeFor("tilt=0", false);
        // Too little to move a pixel, so that the views which are left out make all the difference.
        const double difference = differenceOf(planeFor("tilt=0.00001", true), full);
        QVERIFY2(difference > 1e-4 && difference < 0.03, numberText(difference).c_str());
    }

    void theSourcesRowAndTheSenseOfRotationCount() {
        const Scanner scanner{{64, 71}, evenAngles(120, 3), 100, {0, 5}};
        const auto given = run(scanner, {"middle-row=40"});
        QCOMPARE_LT(scanner.errorOf(given.volume, spheres_, 30), 0.05);
        const auto found = run(scanner, {"middle-row=40", "angles=0:-357"});
        VERIFY_MENTIONS(found.plan.notes.back().text.c_str(), "turns the other way");
        QCOMPARE_LT(differenceOf(found.volume, given.volume), 1e-3);
        VERIFY_MENTIONS(refusalOf([&] {
                            std::ignore = reconstructOn(engine(), scratch("scan.tif"),
                                                        {"values=attenuation", "angles=0:357", "source-object=9"});
                        }),
                        "--source-detector, --detector-pixel");
    }

    void aTiltedAxisIsFoundAndUndone() {
        for (const Scanner& scanner : {Scanner{{72, 64}, evenAngles(120, 3), 150, {2.4, 0}, 2},
                                       Scanner{{72, 64}, evenAngles(90, 2), 1e9, {-1.5, 0}, -3.5}}) {
            const auto [volume, plan] = run(scanner);
            VERIFY_NEAR(plan.shaping.tilt * 180 / std::numbers::pi, scanner.tiltDegrees, 0.1);
            VERIFY_NEAR(plan.centre, 35.5 + scanner.offset.x, 0.1);
            QCOMPARE_LT(scanner.errorOf(volume, spheres_, 30), 0.04);
            QCOMPARE_GT(differenceOf(run(scanner, {"tilt=0"}).volume, volume), 0.04);
        }
    }

    void slabsAndPartsGiveTheSameVolume() {
        const Scanner scanner{{64, 96}, evenAngles(90, 4), 300, {1, 0}, 1};
        const Settings settings{"tilt=1", "center=32.5", "remove-stripes=true"};
        const auto [whole, plan] = run(scanner, settings);
        const double budget = onGpu() ? 13e6 : 10e6;
        QCOMPARE_LT(streamingOf(engine().stages().backend(), plan, budget).slicesInSlab, 48);
        QCOMPARE_LT(differenceOf(run(scanner, settings, budget).volume, whole), 1e-5);
        const Volume part = run(scanner, settings + Settings{"slices=60:61", "size=20", "offset=6,-4"}).volume;
        QCOMPARE_LT(differenceOf(part, cutOut(whole, {{28, 18, 60}, {20, 20, 1}})), 1e-4);
        Engine cpu(false);
        QCOMPARE_LT(differenceOf(reconstructOn(cpu, scratch("scan.tif"), scanner.settings() + settings).volume, whole),
                    1e-3);
    }

    void backprojectingIsTheTransposeOfProjecting() {
        for (const Scanner& scanner : {Scanner{{48, 37}, evenAngles(31, 7), 70},
                                       Scanner{{48, 1}, evenAngles(31, 7), 70}, Scanner{{48, 5}, evenAngles(31, 7)}}) {
            const Plan plan = run(scanner, {"center=25.2", "offset=2,1"}).plan;
            const Backend& backend = engine().stages().backend();
            const auto projector = backend.makeChain(backend.device)->makeProjector(plan, {.shape = plan.grid.shape});
            const auto randomOf = [](glm::ivec3 shape, unsigned seed) {
                return volumeOf(
                           shape,
                           [&](glm::ivec3 place) { return Rng(seed, Grid{shape}.indexOf(place / 4)).uniform(0, 0).x; })
                    .frame();
            };
            const auto volume = randomOf(plan.grid.shape, 1);
            const auto rays = randomOf(projector->rays, 2);
            const DeviceArray<float> voxels(*backend.device, volume);
            DeviceArray<float> sinograms(*backend.device, rays);
            projector->forward(voxels.data(), sinograms.data(), ignoreProgress);
            const auto projection = sinograms.toHost();
            projector->back(sinograms.assign(rays), voxels.data(), ignoreProgress);
            VERIFY_NEAR(std::inner_product(rays.begin(), rays.end(), projection.begin(), 0.0) /
                            std::inner_product(volume.begin(), volume.end(), voxels.toHost().begin(), 0.0),
                        1, 0.01);
        }
    }

    void iterativeMethodsBeatFilteringOnFewViews() {
        spheres_ = nestedSpheres(15);
        const Scanner scanner{{40, 35}, evenAngles(13, 360.0 / 13), 80};
        const auto errorBy = [&](const Settings& settings) {
            return scanner.errorOf(run(scanner, settings + Settings{"center=19.5"}).volume, spheres_, 30);
        };
        const double filtered = errorBy({});
        const double sirt = errorBy({"method=sirt", "iterations=60"});
        QCOMPARE_LT(sirt, 0.7 * filtered);
        QCOMPARE_LT(errorBy({"method=cgls", "iterations=12"}), 0.9 * filtered);
        QCOMPARE_LT(errorBy({"method=tv", "iterations=60"}), 0.7 * sirt);
        QCOMPARE_GE(statisticsOf(run(scanner, {"center=19.5", "method=sirt", "iterations=3"}).volume).min, 0);
        VERIFY_MENTIONS(refusalOf([&] { std::ignore = run(scanner, {"center=19.5", "method=sirt"}, 1e5); }),
                        "needs a --memory of");
        spheres_ = nestedSpheres(24);
    }

    void aTiltSeriesIsAlignedAboutAnyAxis() {
        Spheres beads;
        for (unsigned number = 0; number < 60; ++number) {
            beads.push_back({(glm::dvec3(Rng(6, number).uniform(0, 0)) - 0.5) * glm::dvec3(110, 8, 90), 2.5, 0.1});
        }
        Scanner scanner{{128, 112}, evenAngles(41, 3, -60)};
        for (unsigned view = 0; view < 41; ++view) {
            scanner.moves.push_back(view == 20 ? glm::dvec2(0) : 12.0 * (glm::dvec2(Rng(7, view).uniform(0, 0)) - 0.5));
        }
        const Volume frames = scanner.scan(beads);
        io::writeVolume(scratch("series.mrc"), volumeOf({112, 128, 41}, [&](glm::ivec3 pixel) {
                            return frames.at(frames.grid.indexOf({pixel.y, pixel.x, pixel.z}));
                        }));
        const Settings settings = scanner.settings() + Settings{"axis=horizontal", "align=true"};
        const Projections series(scratch("series.mrc"), parametersOf(reconstructParameters(), settings));
        for (std::size_t view = 0; view < 41; ++view) {
            VERIFY_NEAR(series.rises().at(view), scanner.moves[view].y, 0.5);
            VERIFY_NEAR(series.shifts().at(view), scanner.moves[view].x, 1.5);
        }
        scanner.moves.clear();
        io::writeVolume(scratch("still.mrc"), scanner.scan(beads));
        QCOMPARE_GT(statisticsOf(reconstructOn(engine(), scratch("series.mrc"), settings).volume).max,
                    0.85 * statisticsOf(reconstructOn(engine(), scratch("still.mrc"), scanner.settings()).volume).max);
    }

    void nikonsAndBrukersFoldersNeedNoOption() {
        const Scanner scanner{{64, 61}, evenAngles(90, -4), 125};
        const Path nikon = folderOf(
            scanner, "ball.xtekct",
            "[XTekCT]\r\nName=ball\r\nSrcToObject=25.0\r\nSrcToDetector=1000\r\nDetectorPixelsX="
            "64\r\nDetectorPixelSizeX=8\r\n"
            "DetectorPixelSizeY=8\r\nWhiteLevel=60000\r\nProjections=90\r\nInitialAngle=0\r\nAngularStep=4\r\n");
        const Path bruker = folderOf(scanner, "ball_.log",
                                     "[System]\r\nScanner=SkyScan1272\r\n[Acquisition]\r\nNumber Of Files=   "
                                     "90\r\nNumber Of Columns=   64\r\nOptical Axis (line)=   30\r\n"
                                     "Object to Source (mm)=25,000\r\nCamera to Source (mm)=273.8\r\nImage Pixel Size "
                                     "(um)=200.0\r\nReference Intensity=60000\r\nRotation Step (deg)=4.000\r\n");
        for (const Path& path : {nikon, nikon / "ball.xtekct", bruker}) {
            const Volume volume = reconstructOn(engine(), path).volume;
            VERIFY_NEAR(volume.grid.spacing().x, 200, 1e-6);
            QCOMPARE_LT(scanner.errorOf(volume, spheres_, 30), 0.05);
        }
        io::writeText(bruker / "ball_.log", "Scanner=SkyScan1275\nScanning Trajectory=SPIRAL\n");
        VERIFY_MENTIONS(refusalOf([&] { std::ignore = reconstructOn(engine(), bruker); }), "helical");
    }

    void theCommandWritesWholeNumbersPerCentimetreToAFolder() {
        const std::string command =
            std::string(
                "voxloom reconstruct 'with ball.xtekct' --attenuation-per cm --circular-mask --type uint8 --device ") +
            (onGpu() ? "cuda" : "cpu");
        VERIFY_MENTIONS(runInShell(command + " -o slices/", scratch("")).errors, "--range");
        const auto finished = runInShell(command + " --range=-0.51:2.04 -o slices/", scratch(""));
        QVERIFY2(finished.status == 0, qPrintable(finished.errors));
        const Volume volume = io::readVolume(scratch("slices")).volume;
        QCOMPARE(volume.grid.shape, glm::ivec3(64, 64, 61));
        QCOMPARE(volume.type, DataType::UInt8);
        // 0.01 for 200 µm is 0.5 for a centimetre, and a step is 0.01.
        VERIFY_NEAR(volume.at(volume.grid.indexOf({30, 32, 30})), 101, 1);
        QCOMPARE(volume.at(volume.grid.indexOf({3, 3, 30})), 51.0);
        VERIFY_MENTIONS(runInShell(command + " --range 0:1 -o slices/ --force", scratch("")).errors, "new or empty");
    }
};

const bool registered = registerSuite<ConesTest>("cones");

} // namespace
} // namespace voxloom::test::cones_suite

#include "ConesTest.moc"
