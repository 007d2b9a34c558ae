#include "core/data/Bundles.h"
#include "tests/support/Suite.h"
#include "tests/support/Synthetic.h"

#include <random>

namespace voxloom::test::bundles_suite {
namespace {

using namespace track;

Streamlines linesThrough(const std::vector<std::vector<glm::vec3>>& corners) {
    Streamlines lines;
    for (const auto& line : corners) {
        lines.points.insert(lines.points.end(), line.begin(), line.end());
        lines.endLine();
    }
    return lines;
}

class BundlesTest : public Suite {
    Q_OBJECT

    const Grid grid_ = centredGrid({11, 11, 11}, {2, 2, 2});

private slots:
    void densityCountsALineOnceInEachVoxel() {
        const auto density = trackDensity(
            linesThrough({{{-4, 0, 0}, {4, 0, 0}, {-4, 0.1, 0}}, {{0, -1e6, 0}, {0, 1e6, 0}}, {{50, 50, 50}}}), grid_);
        QCOMPARE(density.at(grid_.indexOf({5, 5, 5})), 2.0);
        QCOMPARE(statisticsOf(density).sum, 5.0 + 11);
    }

    void aRandomSegmentVisitsOneVoxelForEachFaceThatItCrosses() {
        for (unsigned seed = 0; seed < 200; ++seed) {
            std::mt19937 random(seed);
            std::uniform_real_distribution<float> place(-10.9F, 10.9F);
            const glm::vec3 from{place(random), place(random), place(random)};
            const glm::vec3 to{place(random), place(random), place(random)};
            const auto faces = glm::abs(glm::round(to / 2.0F) - glm::round(from / 2.0F));
            QCOMPARE(statisticsOf(trackDensity(linesThrough({{from, to}}), grid_)).sum,
                     1.0 + faces.x + faces.y + faces.z);
        }
    }

    void statisticsAndProfileOfAKnownBundle() {
        const auto ramp = engine().stages().images().volume(writeImage(
            scratch("ramp.nii"), centredGrid({30, 9, 9}, {1, 3, 3}), 1, [](glm::dvec3 at, int) { return 20 + at.x; }));
        // One runs backwards, and one has uneven steps.
        const auto lines = linesThrough({{{8, 0, 0}, {-8, 0, 0}}, {{-4, 2, 0}, {-3, 2, 0}, {4, 2, 0}}});
        const std::array bundles{measureBundle("left, \"arc\"", lines, grid_, std::array{NamedMap{"ramp", ramp}})};
        // Nine and five voxels of 8 mm³.
        QCOMPARE(statisticsCsv(bundles), "bundle,count,mean_length,sd_length,min_length,max_length,volume,mean_"
                                         "ramp\n\"left, \"\"arc\"\"\",2,12,4,8,16,112,20\n");
        const auto& along = bundles[0].profiles.at(0).along;
        for (std::size_t node = 0; node < along.size(); ++node) {
            const double share = 2 * static_cast<double>(node) / 99 - 1;
            VERIFY_NEAR(along[node].mean, 20 + 6 * share, 1e-4);
            VERIFY_NEAR(along[node].deviation, 2 * std::abs(share), 1e-3);
        }
        QCOMPARE(std::ranges::count(profilesCsv(bundles), '\n'), 101);
    }

    void anEmptyBundleHasEmptyCells() {
        QVERIFY(statisticsCsv(std::array{measureBundle("none", {}, grid_, {})}).ends_with("\nnone,0,,,,,0\n"));
    }
};

const bool registered = registerSuite<BundlesTest>("bundles");

} // namespace
} // namespace voxloom::test::bundles_suite

#include "BundlesTest.moc"
