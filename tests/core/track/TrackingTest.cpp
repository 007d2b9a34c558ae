#include "core/io/OutputFile.h"
#include "core/track/Phantom.h"
#include "core/track/maths/TransportStepper.h"
#include "tests/support/Suite.h"
#include "tests/support/Synthetic.h"

#include <numeric>

namespace voxloom::test::tracking_suite {
namespace {

using namespace track;
using Fibres = std::vector<glm::dvec3>;

constexpr std::array algorithms{"tensor", "det", "prob", "ptt", "csa-boot", "opdt-boot"};

double largestTurn(const Streamlines& lines) {
    double largest = 0;
    for (std::size_t number = 0; number < lines.count(); ++number) {
        const auto line = lines.line(number);
        for (std::size_t point = 2; point < line.size(); ++point) {
            largest = std::max(largest, angleBetween(line[point] - line[point - 1], line[point - 1] - line[point - 2]));
        }
    }
    return largest;
}

class TrackingTest : public Suite {
    Q_OBJECT

    /// A lobe of height 1 along x and one of 0.6 along y, in a cube 21 mm wide.
    std::string crossing_;

private slots:
    void initTestCase() {
        crossing_ = writeFod(scratch("crossing.nii"), centredGrid({21, 21, 21}, {1, 1, 1}),
                             [](glm::dvec3) { return Fibres{{1, 0, 0}, {0, 0.6, 0}}; });
    }

    void phantomBundlesAreFollowedThroughTheirCrossing() {
        for (const std::string algorithm : {"det", "prob", "ptt", "csa-boot", "opdt-boot"}) {
            for (const int axis : {0, 1}) {
                const auto lines =
                    engine()
                        .track(phantomPath, {"algorithm=" + algorithm, "seeds=200",
                                             axis == 0 ? "seed-sphere=-20,0,0,2" : "seed-sphere=0,-20,0,2"})
                        .lines;
                int through = 0;
                int turned = 0;
                for (std::size_t number = 0; number < lines.count(); ++number) {
                    const auto reach = glm::max(lines.line(number).front(), lines.line(number).back());
                    const auto stray =
                        glm::max(glm::abs(lines.line(number).front()), glm::abs(lines.line(number).back()));
                    through += reach[axis] > 12 ? 1 : 0;
                    turned += stray[1 - axis] > 15 ? 1 : 0;
                }
                const bool drawn = algorithm == "prob" || algorithm == "ptt";
                QVERIFY2(
                    through >= (drawn ? 100 : 190) && turned <= (drawn ? 10 : 2),
                    qPrintable(QString("%1: %2 through, %3 turned").arg(algorithm.c_str()).arg(through).arg(turned)));
            }
        }
    }

    void everyAlgorithmFollowsTheRingWithinItsLimits() {
        for (const std::string algorithm : algorithms) {
            const auto lines =
                engine()
                    .track(phantomPath, {"algorithm=" + algorithm, "seeds=100", "seed-sphere=30,0,-14,1.5", "step=0.8",
                                         "max-angle=20", "min-length=12"})
                    .lines;
            QVERIFY2(lines.count() > 90 && meanLengthOf(lines) > 50, algorithm.c_str());
            QCOMPARE_LE(largestTurn(lines), 20.05);
            for (const auto point : lines.points) {
                QVERIFY2(glm::length(glm::vec2(glm::length(glm::vec2(point)) - 30, point.z + 14)) < 8.5F,
                         algorithm.c_str());
            }
            VERIFY_NEAR(meanLengthOf(lines) * static_cast<double>(lines.count()) /
                            static_cast<double>(lines.points.size() - lines.count()),
                        0.8, 0.004);
        }
    }

    void storageOrderDoesNotChangeTheTracts() {
        auto phantom = makePhantom();
        phantom.volume = restored(phantom.volume, {{2, 0, 1}, {true, false, false}});
        const auto file = writeScan(scratch("permuted.nii"), phantom);
        for (const std::string algorithm : algorithms) {
            const Settings settings{"algorithm=" + algorithm, "seeds=1500"};
            const auto original = engine().track(phantomPath, settings).lines;
            QCOMPARE_GT(original.count(), 100U);
            QVERIFY2(shareInCommon(original, engine().track(file, settings).lines, 0.05F) > 0.95, algorithm.c_str());
        }
    }

    void batchSizeDoesNotChangeTheLines() {
        for (const std::string algorithm : algorithms) {
            const Settings settings{"algorithm=" + algorithm, "select=37", "every-peak=true", "seed-sphere=0,0,0,12"};
            const auto whole = engine().track(phantomPath, settings, 400);
            const auto pieces = engine().track(phantomPath, settings, 7);
            QCOMPARE(whole.lines.count(), 37U);
            QVERIFY(whole.lines.points == pieces.lines.points && whole.lines.offsets == pieces.lines.offsets &&
                    whole.tally == pieces.tally);
            QVERIFY(engine().track(phantomPath, settings + Settings{"rng-seed=1"}, 400).lines.points !=
                    whole.lines.points);
        }
    }

    /// Between two voxels whose FODs differ in direction and fivefold in size, the first step must follow the
    /// interpolated FOD within the cone and above the cut-off. Picking a voxel by its weight, or normalising each,
    /// fails.
    void probDrawsFromTheInterpolatedFod() {
        const glm::dvec3 second = glm::normalize(glm::dvec3(0.6, 0, 0.8));
        const auto file = writeFod(scratch("unequal.nii"), centredGrid({2, 3, 3}, {10, 10, 10}), [&](glm::dvec3 at) {
            return Fibres{at.x < 0 ? glm::dvec3(0, 0, 0.4) : 2.0 * second};
        });
        // The seed is a fifth of the way, and the mask is a shell that lets one step be made each way.
        const auto density = [&](glm::dvec3 direction) {
            return 0.8 * 0.4 * std::pow(direction.z, 8) + 0.2 * 2 * std::pow(glm::dot(direction, second), 8);
        };
        const glm::vec3 seed(-3, 0, 0);
        const auto ball = writeImage(scratch("ball.nii"), centredGrid({121, 41, 41}, {0.1, 0.1, 0.1}), 1,
                                     [&](glm::dvec3 at, int) { return glm::distance(at, glm::dvec3(seed)) < 1.2; });
        const auto lines = engine()
                               .track(file, {"algorithm=prob", "sh-basis=mrtrix", "seed-sphere=-3,0,0,0", "seeds=40000",
                                             "step=1", "max-angle=40", "cutoff=0.15", "min-length=0",
                                             "stop-image=" + ball, "stop-threshold=0.5"})
                               .lines;
        QCOMPARE(lines.count(), 40000U);

        glm::dvec3 peak(0, 0, 1);
        for (int step = 0; step < 6435; ++step) {
            const glm::dvec3 other(std::sin(step * 1e-4), 0, std::cos(step * 1e-4));
            peak = density(other) > density(peak) ? other : peak;
        }
        const auto binOf = [](glm::dvec3 direction) {
            return std::pair(std::floor(direction.x / 0.12), std::floor(direction.y / 0.12));
        };
        std::map<std::pair<double, double>, double> expected;
        double total = 0;
        for (int cell = 0; cell < 2000 * 2000; ++cell) {
            const glm::dvec2 flat = (glm::dvec2(glm::ivec2(cell % 2000, cell / 2000)) + 0.5) / 1000.0 - 1.0;
            if (const glm::dvec3 direction(flat, std::sqrt(std::max(1 - glm::dot(flat, flat), 0.0)));
                direction.z > 0 && angleBetween(direction, peak) < 40 && density(direction) > 0.15) {
                expected[binOf(direction)] += density(direction) / direction.z;
                total += density(direction) / direction.z;
            }
        }
        std::map<std::pair<double, double>, double> observed;
        for (std::size_t number = 0; number < lines.count(); ++number) {
            const auto step = lines.line(number).back() - seed;
            ++observed[binOf(step.z < 0 ? -step : step)];
        }
        double chiSquare = 0;
        double bins = 0;
        for (const auto& [bin, weight] : expected) {
            if (const double count = weight / total * 40000; count >= 20) {
                chiSquare += std::pow(observed[bin] - count, 2) / count;
                ++bins;
            }
        }
        QCOMPARE_GT(bins, 50);
        QCOMPARE_LT(chiSquare, bins + 4 * std::sqrt(2 * bins));
    }

    void detStartsOnTheLargestPeakOrOnEach() {
        const Settings settings{"seed-sphere=0,0,0,0", "seeds=1", "step=1"};
        const auto largest = engine().track(crossing_, settings);
        QCOMPARE(largest.lines.points.size(), 21U);
        QCOMPARE_LT(angleBetween(largest.lines.points.back(), {1, 0, 0}), 0.05);
        QCOMPARE(largest.tally.count(Stop::LeftImage), 2U);
        const auto each = engine().track(crossing_, settings + Settings{"every-peak=true"}).lines;
        QCOMPARE(each.count(), 2U);
        QCOMPARE_LT(angleBetween(each.points.back(), {0, 1, 0}), 0.05);
        for (const std::string limit : {"peak-threshold=0.7", "relative-cutoff=0.7", "cutoff=0.7"}) {
            QCOMPARE(engine().track(crossing_, settings + Settings{"every-peak=true", limit}).lines.count(), 1U);
        }
    }

    void everyRuleStopsOrRejectsAndIsCounted() {
        const auto tallyWith = [&](const Settings& extra) {
            return engine().track(crossing_, Settings{"seed-sphere=0,0,0,0", "seeds=3", "step=1"} + extra).tally;
        };
        // Both are on grids of their own.
        const auto ramp = writeImage(scratch("ramp.nii"), centredGrid({13, 5, 5}, {2, 2, 2}), 1,
                                     [](glm::dvec3 at, int) { return 10 - std::abs(at.x); });
        const auto band =
            writeImage(scratch("band.nii"), centredGrid({3, 3, 3}, {3, 3, 3}), 1, [](glm::dvec3, int) { return 1; });
        const auto thresholded = tallyWith({"stop-image=" + ramp, "stop-threshold=4.5"});
        QCOMPARE(thresholded.count(Stop::BelowThreshold), 6U);
        QCOMPARE(thresholded.points, 3U * 11);
        const auto masked = tallyWith({"mask=" + band});
        QCOMPARE(masked.count(Stop::LeftMask), 6U);
        QCOMPARE(masked.points, 3U * 9);
        QCOMPARE(tallyWith({"min-length=20", "max-length=20"}).kept(), 3U);
        QCOMPARE(tallyWith({"min-length=20.5"}).count(Fate::TooShort), 3U);
        QCOMPARE(tallyWith({"max-length=19.5"}).count(Fate::TooLong), 3U);
        QCOMPARE(tallyWith({"cutoff=1.1"}).count(Fate::NoDirection), 3U);
        QCOMPARE(tallyWith({"seed-sphere=50,0,0,1"}).count(Fate::SeedOutside), 3U);
        QCOMPARE(tallyWith({"include=5,0,0,1", "include=-6,-1,-1,-4,1,1", "end=10,0,0,1", "exclude=0,5,0,2"}).kept(),
                 3U);
        QCOMPARE(tallyWith({"include=5,0,0,1", "include=5,5,0,1"}).count(Fate::MissedRegion), 3U);
        QCOMPARE(tallyWith({"end=5,0,0,1"}).count(Fate::MissedRegion), 3U);
        QCOMPARE(tallyWith({"exclude=" + band}).count(Fate::Excluded), 3U);
        QCOMPARE(tallyWith({"exclude=" + band + "@0,8,0", "end=" + ramp + ":2@2,0,0"}).kept(), 3U);
        const Settings ring{"seed-sphere=30,0,-14,1", "seeds=10", "step=2"};
        QCOMPARE(engine().track(phantomPath, ring + Settings{"max-angle=1"}).tally.count(Stop::SharpTurn), 20U);
        QCOMPARE(engine().track(phantomPath, ring + Settings{"step=0.3"}).tally.count(Stop::LeftMask), 20U);
        QCOMPARE(
            engine().track(phantomPath, ring + Settings{"step=0.3", "deconvolution=csd"}).tally.count(Stop::WeakSignal),
            20U);
    }

    void transportStaysOnItsCircle() {
        // Quarter turns at a radius of 2.
        Arc arc({1, 0, 0}, {0, 0.3F, 0.4F}, pi);
        glm::vec3 position = arc.advance();
        QCOMPARE_LT(glm::distance(position, glm::vec3(2, 1.2, 1.6)), 1e-5F);
        QCOMPARE_LT(glm::distance(arc.tangent(), glm::vec3(0, 0.6, 0.8)), 1e-5F);
        position += arc.advance();
        QCOMPARE_LT(glm::distance(position, glm::vec3(0, 2.4, 3.2)), 1e-5F);
        QCOMPARE_LT(glm::distance(arc.tangent(), glm::vec3(-1, 0, 0)), 1e-5F);
    }

    void transportSettingsHaveTheirEffects() {
        const Settings settings{"algorithm=ptt", "seed-sphere=0,0,0,1", "seeds=300",      "min-length=0",
                                "substeps=1",    "min-radius=2",        "probe-length=2", "step=0.5"};
        const auto spreadWith = [&](const Settings& extra) {
            const auto lines = engine().track(crossing_, settings + extra).lines;
            std::vector<double> angles;
            for (std::size_t number = 0; number < lines.count(); ++number) {
                const auto line = lines.line(number);
                angles.push_back(angleBetween(line[line.size() - 1] - line[line.size() - 2], {1, 0, 0}));
            }
            return median(angles);
        };
        QCOMPARE_LE(largestTurn(engine().track(crossing_, settings).lines), 0.5 / 2 * 180 / std::numbers::pi + 0.05);
        QCOMPARE_LT(spreadWith({"support-exponent=4"}), 0.8 * spreadWith({}));
        QCOMPARE_LT(spreadWith({"cutoff=0.7", "weak-links=forbid"}), 0.9 * spreadWith({"cutoff=0.7"}));
        // Parallel probes that reach out of a bundle cut lines short once weak links are forbidden.
        const Settings ring{"algorithm=ptt", "seed-sphere=30,0,-14,1", "seeds=50",
                            "min-length=0",  "weak-links=forbid",      "probe-count=4"};
        QCOMPARE_GT(engine().track(phantomPath, ring + Settings{"probe-radius=0.5"}).tally.points, 1000U);
        QCOMPARE(engine().track(phantomPath, ring + Settings{"probe-radius=9"}).tally.points, 0U);
    }

    void seedsLieWhereTheyAreAskedFor() {
        // Lines run along x, so y and z tell where each seed was.
        const auto seedsOf = [&](const Settings& settings) {
            const auto lines = engine().track(crossing_, settings).lines;
            std::vector<glm::vec2> seeds;
            seeds.reserve(lines.count());
            for (std::size_t number = 0; number < lines.count(); ++number) {
                seeds.emplace_back(lines.line(number).front().y, lines.line(number).front().z);
            }
            return seeds;
        };
        io::writeText(scratch("points.csv"), "x,y,z\r\n0,1,2\r\n0,-3,4\r\n");
        const auto points = seedsOf({"seed-points=" + scratch("points.csv").string()});
        QVERIFY(points.size() == 2 && glm::distance(points[1], glm::vec2(-3, 4)) < 0.01F);

        // In a ball of radius R, the mean square distance from an axis is 2 R² / 5.
        const auto ball = seedsOf({"seed-sphere=0,0,0,5", "seeds=4000"});
        VERIFY_NEAR(std::accumulate(ball.begin(), ball.end(), 0.0,
                                    [](double sum, glm::vec2 seed) { return sum + glm::dot(seed, seed); }) /
                        4000,
                    10, 0.4);

        const Grid grid = centredGrid({9, 9, 9}, {2, 2, 2});
        const auto probability =
            writeImage(scratch("white.nii"), grid, 1, [](glm::dvec3 at, int) { return 0.5 - (at.z - 2.5) / 40; });
        const auto labels = writeImage(scratch("labels.nii"), grid, 1,
                                       [](glm::dvec3 at, int) { return at.z > 3 ? 2 : (at.z > -5 ? 3 : 1); });
        const auto five = writeImage(scratch("five.nii"), grid, 5, [](glm::dvec3 at, int tissue) {
            return tissue == (at.z > 3 ? 0 : (at.z > -5 ? 2 : 3));
        });
        for (const auto& [map, level] : {std::pair{probability, 2.5F}, {labels, 3.0F}, {five, 3.0F}}) {
            const auto seeds = seedsOf({"seed-interface=" + map, "seeds=100"});
            QCOMPARE(std::ranges::count_if(seeds, [&](glm::vec2 seed) { return std::abs(seed.y - level) < 0.01F; }),
                     100);
        }
    }

    void filteringAfterwardsEqualsFilteringWhileTracking() {
        const Settings settings{"algorithm=prob", "seeds=3000"};
        const auto regions = engine().request(phantomPath, {"include=0,0,0,5", "exclude=-40,15,-9,40,40,9"}).regions;
        const auto all = engine().track(phantomPath, settings).lines;
        LineStore store(engine().stages().backend());
        RoiSet regionSet(*engine().stages().backend().device);
        store.assign(all);
        Access access;
        store.select(regionSet.select(regions, {0}, engine().images(), access));
        const auto direct =
            engine().track(phantomPath, settings + Settings{"include=0,0,0,5", "exclude=-40,15,-9,40,40,9"}).lines;
        QVERIFY(direct.count() > 20 && direct.count() < all.count() / 2);
        QVERIFY(all.subset(store.selectedLines()).points == direct.points);
        QCOMPARE(store.selected().points, direct.points.size());
    }
};

const bool registered = registerSuite<TrackingTest>("tracking");

} // namespace
} // namespace voxloom::test::tracking_suite

#include "TrackingTest.moc"
