#include "core/base/Text.h"
#include "core/io/OutputFile.h"
#include "core/io/image/VolumeFile.h"
#include "core/reconstruct/Tables.h"
#include "core/reconstruct/scan/Optics.h"
#include "core/reconstruct/scan/axis/Centre.h"
#include "tests/support/Suite.h"
#include "tests/support/engine/Segmenting.h"
#include "tests/support/engine/Tomography.h"

#include <numbers>
#include <random>

namespace voxloom::test::evidence_suite {
namespace {

using reconstruct::Projections;
using reconstruct::Values;

constexpr int width = 96;
constexpr double beam = 20'000;

Ellipses grains() {
    return {{0.01, {30, 30}}, {0.03, {6, 6}, {14, 5}}, {0.04, {4, 4}, {-9, -16}}};
}

/// Projections of `rows(row)`, which is a phantom, as `value(attenuation)`.
Volume stackOf(int rowCount, const Numbers& angles, double centre, const std::function<Ellipses(int)>& rows,
               const std::function<double(double)>& value, DataType type = DataType::Float32) {
    return volumeOf(
        {width, rowCount, angles.size()},
        [&](glm::ivec3 pixel) { return value(projected(rows(pixel.y), angles[pixel.z], pixel.x - centre)); }, type);
}

double asCounts(double attenuation) {
    return std::round(100 + beam * std::exp(-attenuation));
}

/// What a scan's data shows of it, and what is asked where it does not.
class EvidenceTest : public Suite {
    Q_OBJECT

    static Projections open(const Path& path, const Settings& settings = {}) {
        return {path, parametersOf(reconstruct::reconstructParameters(), settings)};
    }
    static QString refusalToOpen(const Path& path, const Settings& settings = {}) {
        return refusalOf([&] {
            std::ignore =
                reconstruct::Optics(open(path, settings), parametersOf(reconstruct::reconstructParameters(), settings));
        });
    }

    Path saved(const std::string& name, const Volume& volume) {
        std::filesystem::create_directories(scratch(name).parent_path());
        io::writeVolume(scratch(name), volume);
        return scratch(name);
    }

    /// A file for each letter: a projection, a flat or a dark. `nameOf` gets the letter and the file's number.
    Path savedFolder(const std::string& folder, const std::string& kinds,
                     const std::function<std::string(char, int)>& nameOf) {
        const auto angles = evenAngles(static_cast<int>(std::ranges::count(kinds, 'p')), 3);
        auto angle = angles.begin();
        for (int number = 0; number < std::ssize(kinds); ++number) {
            const char kind = kinds[number];
            const auto light = [&](double attenuation) {
                return kind == 'd' ? 100 : asCounts(kind == 'p' ? attenuation : 0);
            };
            saved(folder + "/" + nameOf(kind, number) + ".tif",
                  stackOf(
                      4, {kind == 'p' ? *angle++ : 0}, 50.5, [](int /*row*/) { return grains(); }, light,
                      DataType::UInt16));
        }
        return scratch(folder);
    }

    /// Nothing if it asks.
    std::optional<Values> valuesOf(const Ellipses& phantom, const Numbers& angles, double centre,
                                   const std::function<double(double)>& value, DataType type) {
        try {
            const auto range = "angles=" + numberText(angles.front()) + ":" + numberText(angles.back());
            return open(saved("values.tif", stackOf(
                                                1, angles, centre, [&](int /*row*/) { return phantom; }, value, type)),
                        {range, "layout=projections"})
                .values();
        } catch (const Question&) {
            return std::nullopt;
        }
    }

private slots:
    void valuesAreRecognisedOrAskedForButNeverMistaken() {
        std::mt19937 random(7); // NOLINT(*-msc*, bugprone-random-generator-seed): the same cases every time
        std::normal_distribution<double> normal;
        const auto share = [&] { return static_cast<double>(random()) / 0x1p32; };
        for (int round = 0; round < 120; ++round) {
            // Whole in view, wider than the detector, or in a tube whose wall is at the edges.
            const int setting = round % 3;
            const double radius = std::array{25 + 15 * share(), 55 + 100 * share(), 47 + 6 * share()}.at(setting);
            Ellipses phantom{{setting == 2 ? 0.03 : (0.2 + share()) / radius / 2, {radius, radius}}};
            if (setting == 2) {
                phantom.push_back({-0.03, {radius - 7, radius - 7}});
            }
            for (int grain = 0; grain < 3; ++grain) {
                phantom.push_back(
                    {0.01 + 0.02 * share(), glm::dvec2(3 + 4 * share()), {36 * share() - 18, 36 * share() - 18}});
            }
            const auto angles = evenAngles(60, 3);
            const auto noisy = [&](double attenuation) {
                return std::exp(-attenuation) * (1 + 0.005 * normal(random));
            };
            const auto verify = [&](Values right, const std::function<double(double)>& value, DataType type) {
                const auto found = valuesOf(phantom, angles, 48, value, type);
                QVERIFY2(found == right || (!found && setting > 0),
                         qPrintable(QString("%1 in round %2").arg(static_cast<int>(right)).arg(round)));
            };
            verify(
                Values::Counts, [&](double attenuation) { return std::round(beam * noisy(attenuation)); },
                DataType::UInt16);
            verify(Values::Transmission, noisy, DataType::Float32);
            verify(
                Values::Attenuation, [&](double attenuation) { return -std::log(noisy(attenuation)); },
                DataType::Float32);
        }
    }

    void aSlabsTiltsTellBrightFieldFromDarkField() {
        const auto angles = evenAngles(41, 3, -60);
        Ellipses slab = grains();
        slab.front() = {0.01, {3000, 20}};
        const auto valuesWith = [&](const std::function<double(double)>& value, DataType type) {
            const auto file =
                saved("tilts.mrc", stackOf(4, angles, 47.5, [&](int /*row*/) { return slab; }, value, type));
            const Projections scan = open(file, {"angles=-60:60"});
            return inspect(scan).centre == 47.5 ? scan.values() : Values::Transmission;
        };
        QCOMPARE(valuesWith(asCounts, DataType::Int16), Values::Counts);
        QCOMPARE(valuesWith([](double attenuation) { return asCounts(attenuation) - 32768; }, DataType::Int16),
                 Values::Counts);
        QCOMPARE(valuesWith([](double attenuation) { return 0.6 - attenuation; }, DataType::Float32),
                 Values::BrightField);
        QCOMPARE(valuesWith([](double attenuation) { return std::round(900 + 3000 * attenuation); }, DataType::Int16),
                 Values::DarkField);
        VERIFY_MENTIONS(refusalToOpen(scratch("tilts.mrc")), "--angles");
    }

    void aTiltSeriesThatJumpsIsNotTakenAsAligned() {
        const auto angles = evenAngles(41, 3, -60);
        const auto file = saved(
            "raw.mrc", volumeOf({width, 4, 41}, [&](glm::ivec3 pixel) {
                return asCounts(projected(grains(), angles[pixel.z], pixel.x - 47.5 + pixel.z * pixel.z * 7 % 11 - 5));
            }));
        VERIFY_MENTIONS(inspect(open(file, {"angles=-60:60"})).reason.c_str(), "jump about");
    }

    void tiltsInAnotherOrderThanTheirImagesAreAskedAbout() {
        const auto sorted = evenAngles(41, 3, -60);
        auto symmetric = sorted;
        std::ranges::stable_sort(symmetric, {}, [](double angle) { return std::abs(angle); });
        for (const auto& images : {sorted, symmetric}) {
            const auto file =
                saved("order.mrc", stackOf(4, images, 47.5, [](int /*row*/) { return grains(); }, asCounts));
            for (const auto& listed : {sorted, symmetric}) {
                io::writeText(scratch("order.tlt"), numbersText(listed));
                QCOMPARE(refusalToOpen(file).contains("in the order of the angles"), images != listed);
            }
        }
    }

    void anglesMayWrapAnywhere() {
        for (const double first : {200, 270, 330}) {
            auto angles = evenAngles(90, 2, first);
            const auto file = saved("wrapped.tif", sinogramOf(grains(), width, angles, 44.3));
            std::ranges::for_each(angles, [](double& angle) { angle = std::fmod(angle, 360); });
            io::writeText(scratch("angles.txt"), numbersText(angles));
            VERIFY_NEAR(inspect(open(file, {"angles=" + scratch("angles.txt").string()})).centre.value(), 44.3, 0.15);
        }
    }

    void theRowsOfABallDoNotPassForHalfATurn() {
        const auto ball = [](int row) {
            Ellipses phantom = grains();
            phantom.front().halfAxes = glm::dvec2(std::sqrt(900.0 - std::pow(row - 23.5, 2)));
            return phantom;
        };
        const auto counts = stackOf(48, evenAngles(60, 3), 50, ball, asCounts);
        const auto withFields = volumeOf({width, 48, 65}, [&](glm::ivec3 pixel) {
            return pixel.z < 5 ? asCounts(pixel.z < 2 ? 99 : 0)
                               : counts.at(counts.grid.indexOf({pixel.x, pixel.y, pixel.z - 5}));
        });
        const auto sinograms = volumeOf({width, 60, 48}, [&](glm::ivec3 pixel) {
            return counts.at(counts.grid.indexOf({pixel.x, pixel.z, pixel.y}));
        });
        QCOMPARE(open(saved("ball.tif", withFields)).shape(), counts.grid.shape);
        QCOMPARE(open(saved("ball.tif", sinograms)).shape(), counts.grid.shape);
    }

    void theCentreIsFoundInWhicheverRowsHoldTheSample() {
        for (const int first : {0, 9, 34}) {
            const auto rows = [&](int row) { return row >= first && row < first + 6 ? grains() : Ellipses{}; };
            const auto file = saved("rows.tif", stackOf(40, evenAngles(90, 2), 55.3, rows, asCounts, DataType::UInt16));
            VERIFY_NEAR(inspect(open(file)).centre.value(), 55.3, 0.15);
        }
    }

    void aCentreThatNothingShowsIsAskedFor() {
        const Ellipses wide{{0.005, {200, 100}, {30, 0}}, {0.03, {6, 6}, {14, 5}}};
        const auto file = saved("wedge.tif", sinogramOf(wide, width, evenAngles(61, 2), 40));
        VERIFY_MENTIONS(
            refusalOf([&] { std::ignore = reconstructOn(engine(), file, {"values=attenuation", "angles=0:120"}); }),
            "set --center");
    }

    void aWideRoundSampleKeepsItsValues() {
        for (const double radius : {50, 60, 80}) {
            const Ellipses wide{{0.01, {radius, radius}}, {0.02, {5, 5}, {14, 5}}};
            const auto slice =
                reconstructOn(engine(), saved("wide.tif", sinogramOf(wide, width, evenAngles(120, 1.5), 48)),
                              {"values=attenuation"})
                    .volume;
            VERIFY_NEAR(slice.at(slice.grid.indexOf({8, 48, 0})), 0.01, 4e-4);
        }
    }

    void anglesWithNoUnitOrTheWrongOneAreToldByTheirSpan() {
        const auto file = saved("turn.tif", sinogramOf(grains(), width, evenAngles(60, 3), 48));
        const auto listed = [&](double last) {
            io::writeText(scratch("angles.txt"), numbersText(evenAngles(60, last / 59)));
            return Settings{"angles=" + scratch("angles.txt").string()};
        };
        VERIFY_NEAR(open(file, listed(6.4)).angles().back(), 6.4, 1e-9);
        VERIFY_NEAR(open(file, listed(90)).angles().back(), std::numbers::pi / 2, 1e-9);
        for (const double last : {20.0, 12 * std::numbers::pi, 59 * std::numbers::pi / std::numbers::phi}) {
            VERIFY_MENTIONS(refusalToOpen(file, listed(last)), "--angle-unit");
        }
        VERIFY_MENTIONS(refusalToOpen(file, {"angles=0:3.14"}), "--angle-unit");
        VERIFY_MENTIONS(refusalToOpen(saved("wedge.tif", sinogramOf(grains(), width, evenAngles(60, 2), 48))),
                        "--angles");
    }

    void pagesAreWhatTheyHoldWhateverTheirName() {
        const auto ball = [](int row) {
            Ellipses phantom = grains();
            phantom.front().halfAxes = glm::dvec2(std::sqrt(900.0 - 2 * std::pow(row - 12, 2)));
            return phantom;
        };
        const auto projections = stackOf(30, evenAngles(60, 3), 50, ball, std::identity());
        const auto sinograms = volumeOf({width, 60, 30}, [&](glm::ivec3 pixel) {
            return projections.at(projections.grid.indexOf({pixel.x, pixel.z, pixel.y}));
        });
        for (const auto* name : {"sinonasal.tif", "casino.tif", "sino-atrial.tif", "sinograms.tif", "stack.tif"}) {
            QVERIFY2(open(saved(name, projections)).shape() == glm::ivec3(width, 30, 60), name);
            QVERIFY2(open(saved(name, sinograms)).shape() == glm::ivec3(width, 30, 60), name);
        }
    }

    void flatsAndDarksAreKnownByTheirContent() {
        const std::string half(30, 'p');
        const auto numbered = [](char /*kind*/, int number) { return "scan" + std::to_string(number); };
        const auto lettered = [](char kind, int number) {
            return std::string(kind == 'p' ? "a" : (kind == 'f' ? "b" : "c")) + std::to_string(number);
        };
        const std::array folders{savedFolder("ends", "ddff" + half + half + "ff", numbered),
                                 savedFolder("between", "ff" + half + "ff" + half + "dd", numbered),
                                 savedFolder("named", "ffffdd" + half + half, lettered)};
        for (const auto& folder : folders) {
            const Projections scan = open(folder);
            QCOMPARE(scan.shape().z, 60);
            QCOMPARE(std::ranges::count(scan.notes(), "4 flats and 2 darks are used.", &Note::text), 1);
            VERIFY_NEAR(inspect(scan).centre.value(), 50.5, 0.15);
        }
    }

    void aMissingProjectionIsAskedAboutAndKeepsItsGap() {
        const auto folder =
            savedFolder("gap", std::string(60, 'p'), [](char /*kind*/, int number) { return std::to_string(number); });
        std::filesystem::remove(folder / "7.tif");
        VERIFY_MENTIONS(refusalToOpen(folder), "no projection between 6.tif and 8.tif");
        VERIFY_NEAR(open(folder, {"angles=0:177"}).angles().at(7), 24 * std::numbers::pi / 180, 1e-9);
    }

    void aConeBeamIsNeverTakenAsParallel() {
        const auto folder = savedFolder("lab", std::string(60, 'p'),
                                        [](char /*kind*/, int number) { return "a" + std::to_string(number); });
        io::writeText(folder / "a.log", "Number of projections : 60\n");
        QCOMPARE(refusalToOpen(folder), "");
        for (const auto& [name, text] :
             {std::pair{"a.xtekct", "[XTekCT]\nSrcToObject=100\n"}, {"b.log", "[System]\nScanner=SkyScan1272\n"}}) {
            io::writeText(folder / name, text);
            VERIFY_MENTIONS(refusalToOpen(folder, {"angles=0:177", "center=50"}),
                            QString("cone-beam scan, as ") + name);
            std::filesystem::remove(folder / name);
        }
        io::writeText(scratch("a.xtekct"), "[XTekCT]\nInputFolderName=lab\n");
        VERIFY_MENTIONS(refusalToOpen(folder), "cone-beam scan, as a.xtekct");
        std::filesystem::remove(scratch("a.xtekct"));
    }

    void aFlippedDetectorIsReadFromItsOtherEnd() {
        auto pages =
            io::Pages::allOf(io::stackOf(volumeOf({2, 3, 1}, [](glm::ivec3 pixel) { return pixel.x + 10 * pixel.y; })));
        for (const auto& [flips, expected] : {std::pair{glm::bvec2(true, false), std::vector<float>{1, 0, 11, 10}},
                                              {{false, true}, {20, 21, 10, 11}},
                                              {{true, true}, {21, 20, 11, 10}}}) {
            std::vector<float> values(4);
            pages.isFlipped = flips;
            pages.read({0, 1}, {0, 2}, values);
            QCOMPARE(values, expected);
        }
    }
};

const bool registered = registerSuite<EvidenceTest>("evidence");

} // namespace
} // namespace voxloom::test::evidence_suite

#include "EvidenceTest.moc"
