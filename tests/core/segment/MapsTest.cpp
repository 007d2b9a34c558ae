#include "core/io/image/VolumeFile.h"
#include "tests/support/Suite.h"
#include "tests/support/engine/Definitions.h"
#include "tests/support/engine/Segmenting.h"

namespace voxloom::test::maps_suite {
namespace {

Volume volumeIn(const std::string& name) {
    return io::readVolume(dataFile("../segment/" + name)).volume;
}

/// Real volumes, against the values that their README lists.
class MapsTest : public Suite {
    Q_OBJECT

public:
    MapsTest() { dataFolder = "../segment"; }

private:
    static std::uint64_t voxelsIn(Segmenting& segmenting) {
        return std::ranges::count_if(segmenting.whole().voxels, [](auto region) { return region != 0; });
    }

private slots:
    void basinsAreTheRegionalMaxima() {
        for (const auto& [name, threshold, counts] : {std::tuple{"emd_1080.map.gz", "none", Labels{1494, 792, 679}},
                                                      {"emd_1080.map.gz", "0.9", {936, 502, 428}},
                                                      {"EMD-3001.map", "none", {590, 354, 313}},
                                                      {"EMD-3197.map", "none", {119, 66, 62}},
                                                      {"100_fiberform.tif", "none", {2329, 1485, 1366}}}) {
            Segmenting map(engine(), volumeIn(name));
            Labels found;
            for (const std::string connectivity : {"6", "18", "26"}) {
                found.push_back(
                    map.run({std::string("threshold=") + threshold, "connectivity=" + connectivity}).regions);
            }
            QCOMPARE(found, counts);
            if (threshold == std::string("none")) {
                QVERIFY2(map.whole().voxels == ascentLabels(map.volume(), 26), name);
            }
        }
    }

    void groelFallsIntoItsFourteenSubunits() {
        Segmenting groel(engine(), volumeIn("emd_1080.map.gz"));
        Labels counts;
        for (int steps = 0; steps <= 6; ++steps) {
            counts.push_back(
                groel.run({"threshold=0.9", "merge=scale-space", "steps=" + std::to_string(steps)}).regions);
        }
        QCOMPARE(counts, Labels({428, 136, 70, 28, 28, 28, 14}));
        Labels sizes;
        std::ranges::transform(groel.whole().table.rows, std::back_inserter(sizes), &LabelRow::voxels);
        std::ranges::sort(sizes);
        QCOMPARE(sizes, Labels({3218, 3226, 3227, 3227, 3235, 3235, 3409, 3410, 3641, 3641, 3651, 3651, 3652, 3652}));
        QCOMPARE(groel.run({"preset=cryo-em", "regions=14"}).regions, 14U);
    }

    void theBaselineRecipeGivesItsListedSteps() {
        Segmenting nuclei(engine(), volumeIn("1135_mini.h5:/raw"));
        const Settings recipe{"smooth-length=0.25", "relief=distance"};
        VERIFY_NEAR(nuclei.run(recipe).threshold.value(), 38.68, 0.005);
        VERIFY_NEAR(static_cast<double>(voxelsIn(nuclei)), 256652, 3.0);
        VERIFY_NEAR(std::ranges::max(nuclei.relief(recipe)), 2.6806, 1e-4);
        for (const auto& [depth, count] : {std::pair{"depth=0.1", 64U}, {"depth=0.2", 48U}, {"depth=0.3", 43U}}) {
            QCOMPARE(nuclei.run(recipe + Settings{depth}).regions, count);
        }
    }

    void theFeltHasItsListedPhases() {
        Segmenting felt(engine(), volumeIn("100_fiberform.tif"));
        QCOMPARE(felt.run({"threshold=otsu", "depth=1000"}).regions, 10U);
        QCOMPARE(voxelsIn(felt), 153954U);
        QCOMPARE(felt.run({"threshold=otsu", "depth=1000", "basins=dark", "connectivity=6"}).regions, 24U);
        QCOMPARE(felt.run({"threshold=otsu", "depth=1000", "basins=dark"}).regions, 19U);
        QCOMPARE(std::ranges::max(felt.relief({"relief=distance"})), std::sqrt(86.0F));
        QCOMPARE(std::ranges::max(felt.relief({"relief=distance", "basins=dark"})), std::sqrt(2734.0F));
    }
};

const bool registered = registerSuite<MapsTest>("maps");

} // namespace
} // namespace voxloom::test::maps_suite

#include "MapsTest.moc"
