#include "core/base/Text.h"
#include "core/io/image/VolumeFile.h"
#include "core/segment/Nuclei.h"
#include "render/Surfaces.h"
#include "tests/support/Suite.h"
#include "tests/support/engine/Definitions.h"
#include "tests/support/engine/Segmenting.h"

namespace voxloom::test::merging_suite {
namespace {

/// Summits of 10, 4, 9 and 6 at x = 1, 3, 6 and 8, whose depths are 10, 1, 8 and 4.
Volume range() {
    return volumeOf({10, 1, 1}, [](glm::ivec3 voxel) { return std::array{5, 10, 3, 4, 2, 1, 9, 2, 6, 5}.at(voxel.x); });
}

/// From basins to regions, and to what is saved of them.
class MergingTest : public Suite {
    Q_OBJECT

private slots:
    void theShallowestBasinJoinsTheOneAcrossItsPass() {
        Segmenting segmenting(engine(), range());
        QCOMPARE(segmenting.regions({"depth=0.99"}), Labels({1, 1, 1, 2, 2, 3, 3, 3, 4, 4}));
        QCOMPARE(segmenting.regions({"depth=1"}), Labels({1, 1, 1, 1, 1, 2, 2, 2, 3, 3}));
        QCOMPARE(segmenting.regions({"regions=2"}), Labels({1, 1, 1, 1, 1, 2, 2, 2, 2, 2}));
        const auto& outcome = segmenting.run({"depth=8"});
        QCOMPARE(outcome.regions, 1U);
        QCOMPARE(outcome.greatestDepth, 8.0);
        QCOMPARE(outcome.floods, 1U);
        QCOMPARE(outcome.seconds.size(), 1U);
    }

    void countsByDepthAreThoseOfTheHMaxima() {
        const auto noise = smoothNoise(engine(), {33, 25, 20}, 1, 6);
        const auto whole = volumeOf(noise.grid.shape, [&](glm::ivec3 voxel) {
            const double value = noise.at(noise.grid.indexOf(voxel));
            return value < -0.1 ? std::nan("") : std::round(30 * value);
        });
        for (const auto& [volume, depth] : {std::pair{&noise, 0.05F}, {&noise, 0.2F}, {&whole, 1.0F}, {&whole, 4.0F}}) {
            for (const int connectivity : {6, 18, 26}) {
                const auto labels =
                    Segmenting(engine(), *volume)
                        .regions({"depth=" + numberText(depth), "connectivity=" + std::to_string(connectivity)});
                const auto expected =
                    std::ranges::max(ascentLabels(withoutShallowMaxima(*volume, depth, connectivity), connectivity));
                QCOMPARE(std::ranges::max(labels), expected);
                QCOMPARE(countPieces(volume->grid, labels, connectivity), expected);
            }
        }
    }

    void nearBlobsMeetInScaleSpaceBeforeFarOnes() {
        // Two equal Gaussians have one summit once their sigma is half their distance.
        Segmenting blobs(engine(), volumeOf({81, 9, 9}, [](glm::ivec3 voxel) {
                             double sum = 0;
                             for (const int x : {20, 26, 60}) {
                                 sum +=
                                     std::exp(-std::pow(glm::distance(glm::dvec3(voxel), glm::dvec3(x, 4, 4)), 2) / 2);
                             }
                             return sum;
                         }));
        QCOMPARE(blobs.run({"threshold=0.001", "steps=2"}).regions, 3U);
        QCOMPARE(blobs.run({"threshold=0.001", "steps=3"}).regions, 2U);
        QCOMPARE(blobs.run({"threshold=0.001", "steps=2", "step-size=2"}).regions, 2U);
        QCOMPARE(blobs.run({"threshold=0.001", "steps=2"}).regions, 3U);
        QCOMPARE(blobs.run({"threshold=0.001", "merge=scale-space", "regions=1"}).regions, 1U);
    }

    void aWantedNumberAndAMinimumSizeAreMet() {
        Segmenting noise(engine(), smoothNoise(engine(), {40, 30, 20}, 1, 7));
        for (const Settings& settings : {Settings{}, {"min-size=60"}, {"merge=scale-space"}}) {
            QCOMPARE(noise.run(settings + Settings{"regions=17"}).regions, 17U);
        }
        QCOMPARE(std::ranges::count(noise.regions({"min-size=150"}), 0U), 0);
        QCOMPARE_GE(std::ranges::min(noise.whole().table.rows, {}, &LabelRow::voxels).voxels, 150U);

        Segmenting apart(engine(), range());
        QCOMPARE(apart.regions({"threshold=3", "min-size=2"}), Labels({1, 1, 1, 1, 0, 0, 0, 0, 2, 2}));
        VERIFY_MENTIONS(apart.run({"threshold=3", "regions=1"}).notes.at(0).text.c_str(), "3 regions and not 1");
    }

    void handEditsStayWithTheirPlaces() {
        Segmenting segmenting(engine(), range());
        QCOMPARE(segmenting.regions({"depth=9", "split=0,0,0"}), Labels({1, 1, 1, 1, 1, 2, 2, 2, 2, 2}));
        QCOMPARE(segmenting.regions({"depth=9", "split=0,0,0,9,0,0"}), Labels({1, 1, 1, 1, 1, 2, 2, 2, 3, 3}));
        QCOMPARE(segmenting.regions({"join=3,0,0,9,0,0"}), Labels({1, 1, 1, 2, 2, 3, 3, 3, 2, 2}));
        QCOMPARE(segmenting.regions({"join=3,0,0,9,0,0,1,0,0,50,0,0", "depth=1"}),
                 Labels({1, 1, 1, 1, 1, 2, 2, 2, 1, 1}));
        VERIFY_MENTIONS(segmenting.run({"split=3,0,0"}).notes.at(0).text.c_str(), "no merge to undo");
        QCOMPARE(segmenting.run({"depth=1"}, {.selected = {9, 0, 0, 4, 0, 0, 0, 0, 0, 70, 0, 0}}).selected,
                 Labels({1, 3}));
    }

    void theTableHasEachRegionsMeasures() {
        auto volume = volumeOf(
            {40, 4, 3},
            [](glm::ivec3 voxel) { return voxel.x >= 30 && voxel.y >= 2 && voxel.z == 1 ? voxel.x - 35 : -99; },
            DataType::Int16, {2, 1, 0.25});
        volume.grid.voxelToWorld[3] = {100, 0, 0, 1};
        Segmenting segmenting(engine(), volume);
        segmenting.run({"threshold=-50", "names=170,2,0.25==A1, left"});
        QCOMPARE(split(segmenting.whole().table.csv(), "\n").at(1),
                 "1,\"'=A1, left\",20,10,169,2.5,0.25,30,2,1,39,3,1,-0.5,-5,4,mm");
        const auto masked = segmenting.whole().masked(volume, Labels{1});
        QCOMPARE(masked.type, DataType::Int16);
        QCOMPARE(statisticsOf(masked).sum, -10.0);
    }

    void labelsAreAsWideAsTheyNeedInEveryFormat() {
        Segmenting checks(
            engine(),
            volumeOf(
                {64, 64, 33}, [](glm::ivec3 voxel) { return (voxel.x + voxel.y + voxel.z) % 2; }, DataType::UInt8));
        checks.run({});
        QCOMPARE(checks.whole().labels().type, DataType::UInt16);
        QCOMPARE(checks.run({"connectivity=6"}).regions, 64U * 32 * 33);
        const auto labels = checks.whole().labels();
        QCOMPARE(labels.type, DataType::UInt32);
        for (const auto* name : {"labels.nii.gz", "labels.mrc", "labels.tif", "labels.nrrd"}) {
            io::writeVolume(scratch(name), labels);
            QVERIFY2(io::readVolume(scratch(name)).volume.frame() == labels.frame(), name);
        }

        constexpr std::uint64_t large = (std::uint64_t{1} << 60U) + 1;
        auto markers = Volume::zeros(range().grid, 1, DataType::UInt64);
        markers.stored<std::uint64_t>()[8] = large;
        io::writeVolume(scratch("wide.nrrd"), markers);
        Segmenting marked(engine(), range());
        marked.run({"markers=" + scratch("wide.nrrd").string()});
        QCOMPARE(marked.whole().labels().stored<std::uint64_t>().front(), large);
    }

    void theDemosNucleiComeApartWithClosedSurfaces() {
        for (const double side : {1, -1}) {
            auto volume = segment::makeNuclei().volume;
            volume.grid.voxelToWorld[0] *= side;
            Segmenting demo(engine(), volume);
            const auto nuclei = segment::demoNuclei();
            QCOMPARE(demo.run({"preset=nuclei"}).regions, nuclei.size());
            const auto whole = demo.whole();
            const auto meshes = render::surfacesOf(whole, {});
            for (const auto& [centre, radius] : nuclei) {
                const glm::dvec3 place = centre * glm::dvec3(side, 1, 1);
                const auto region = whole.voxels[volume.grid.indexOf(volume.grid.voxelNear(place))];
                const auto& row = whole.table.rows.at(region - 1);
                QCOMPARE_LT(glm::distance(row.centroid, place), 0.15);
                VERIFY_NEAR(std::cbrt(row.volume * 0.75 / std::numbers::pi), radius, 0.15);
                // By the divergence theorem, which holds from a far origin only for a closed surface that faces out.
                double enclosed = 0;
                const auto& mesh = meshes.at(region - 1);
                for (const auto corners : mesh.triangles) {
                    enclosed += glm::determinant(glm::dmat3(mesh.points[corners.x], mesh.points[corners.y],
                                                            mesh.points[corners.z])) /
                                6;
                }
                VERIFY_NEAR(enclosed / row.volume, 1.0, 0.03);
            }
        }
    }
};

const bool registered = registerSuite<MergingTest>("merging");

} // namespace
} // namespace voxloom::test::merging_suite

#include "MergingTest.moc"
