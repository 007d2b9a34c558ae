#include "core/base/Text.h"
#include "core/io/image/VolumeFile.h"
#include "tests/support/Suite.h"
#include "tests/support/engine/Definitions.h"
#include "tests/support/engine/Segmenting.h"

#include <QColor>

#include <random>
#include <set>

namespace voxloom::test::watershed_suite {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr std::array connectivities{6, 18, 26};

std::string connecting(int connectivity) {
    return "connectivity=" + std::to_string(connectivity);
}

/// Of any shape up to a little more than a GPU's tile, with few levels or many, and sometimes with holes.
Volume randomVolume(unsigned seed) {
    std::mt19937 random(seed);
    const glm::ivec3 shape{1 + random() % 70, 1 + random() % 12, 1 + random() % 20};
    const unsigned levels = std::array{2U, 3U, 8U, 100000U}.at(seed % 4);
    const unsigned holes = seed % 3 * 15;
    // Blocks of one value make plateaus with an inside.
    const int block = 1 + static_cast<int>(seed / 4 % 3) * 2;
    std::vector<double> values(4096);
    std::ranges::generate(values, [&] { return static_cast<double>(random() % levels) - 1; });
    return volumeOf(shape, [&](glm::ivec3 voxel) {
        const glm::ivec3 cell = voxel / block;
        return random() % 100 < holes ? nan : values[(cell.x + 73 * cell.y + 1021 * cell.z) % values.size()];
    });
}

/// The watershed and what feeds it, against their definitions.
class WatershedTest : public Suite {
    Q_OBJECT

    [[nodiscard]] Labels regionsOf(const Volume& volume, const Settings& settings = {}) {
        return Segmenting(engine(), volume).regions(settings);
    }

private slots:
    void randomVolumesFollowTheDefinition() {
        for (unsigned seed = 0; seed < 48; ++seed) {
            Segmenting segmenting(engine(), randomVolume(seed));
            for (const int connectivity : connectivities) {
                QVERIFY2(segmenting.regions({connecting(connectivity)}) ==
                             ascentLabels(segmenting.volume(), connectivity),
                         qPrintable(QString("seed %1 at %2").arg(seed).arg(connectivity)));
            }
        }
    }

    void smoothNoiseFollowsTheDefinition() {
        const auto volume = smoothNoise(engine(), {67, 35, 41}, 2, 1);
        QVERIFY(regionsOf(volume) == ascentLabels(volume, 26));
    }

    void aConstantVolumeIsOneRegionAndAnEmptyOneIsNone() {
        for (const glm::ivec3 shape : {glm::ivec3(1), {70, 19, 33}, {1, 40, 1}, {33, 50, 1}}) {
            for (const Settings& settings : {Settings{},
                                             {"smooth=2", "merge=depth"},
                                             {"relief=gradient", "steps=2"},
                                             {"relief=distance", "threshold=0"}}) {
                const auto labels = regionsOf(volumeOf(shape, [](glm::ivec3) { return 7; }), settings);
                QCOMPARE(std::ranges::count(labels, 1U), std::ssize(labels));
            }
            Segmenting empty(engine(), volumeOf(shape, [](glm::ivec3) { return nan; }));
            QCOMPARE(empty.run({"preset=grains"}).regions, 0U);
            VERIFY_MENTIONS(empty.run({"preset=cryo-em"}).notes.at(0).text.c_str(), "no voxel is within the threshold");
            QVERIFY(empty.whole().table.rows.empty());
        }
    }

    void aLongSpiralPlateauDividesInTheMiddle() {
        constexpr int side = 121;
        auto volume = volumeOf({side, side, 1}, [](glm::ivec3) { return nan; });
        std::vector<std::size_t> way;
        glm::ivec3 voxel(0);
        glm::ivec3 heading(1, 0, 0);
        for (int leg = 0; leg < side; ++leg) {
            const int length = side - 1 - 2 * (std::max(leg - 1, 0) / 2);
            for (int step = 0; step < length; ++step, voxel += heading) {
                way.push_back(volume.grid.indexOf(voxel));
                volume.stored<float>()[way.back()] = 1;
            }
            heading = {-heading.y, heading.x, 0};
        }
        QCOMPARE_GT(way.size(), 7000U);
        QCOMPARE(std::ranges::max(regionsOf(volume, {connecting(6)})), 1U);
        volume.stored<float>()[way.front()] = volume.stored<float>()[way.back()] = 2;
        const auto labels = regionsOf(volume, {connecting(6)});
        for (std::size_t place = 0; place < way.size(); ++place) {
            QCOMPARE(labels[way[place]], place < way.size() / 2 ? 1U : 2U);
        }
        for (std::size_t place = 0; place < way.size(); ++place) {
            volume.stored<float>()[way[place]] = static_cast<float>(place);
        }
        QCOMPARE(std::ranges::count(regionsOf(volume, {connecting(6)}), 1U), std::ssize(way));
    }

    void typeScaleAndSignChangeNothing() {
        const auto noise = smoothNoise(engine(), {37, 21, 18}, 1.5, 2);
        const auto levels = [&](DataType type, double factor, double term) {
            return volumeOf(
                noise.grid.shape,
                [&](glm::ivec3 voxel) {
                    return factor * std::round(std::clamp(200 * noise.at(noise.grid.indexOf(voxel)), -100.0, 100.0)) +
                           term;
                },
                type);
        };
        using enum DataType;
        const auto expected = ascentLabels(levels(Float32, 1, 0), 26);
        for (const auto& volume :
             {levels(UInt8, 1, 128), levels(Int8, 1, 0), levels(UInt16, 1, 65400), levels(Int16, 300, 0),
              levels(Int32, 1, -1000), levels(Float32, 1e-42, 0), levels(Float64, 1e30, 0)}) {
            QVERIFY2(regionsOf(volume) == expected, std::string(nameOf(volume.type)).c_str());
        }
        QVERIFY(regionsOf(levels(Int16, -1, 5), {"basins=dark"}) == expected);
        auto turned = levels(Int16, -1, 0);
        turned.slope = -0.25;
        QVERIFY(regionsOf(turned) == expected);
    }

    void thresholdsAndMasksKeepWhatTheySay() {
        const auto ramp = volumeOf({101, 3, 2}, [](glm::ivec3 voxel) { return voxel.x; }, DataType::UInt8);
        io::writeVolume(scratch("mask.tif"),
                        volumeOf({101, 3, 2}, [](glm::ivec3 voxel) { return voxel.x < 90; }, DataType::UInt8));
        // The standard deviation of 0 to 100 is 29.15.
        for (const auto& [settings, columns] :
             std::vector<std::pair<Settings, int>>{{{"threshold=80"}, 21},
                                                   {{"threshold=80", "basins=dark"}, 81},
                                                   {{"threshold=1sigma"}, 21},
                                                   {{"threshold=1.5sigma", "basins=dark"}, 7},
                                                   {{"threshold=otsu"}, 51},
                                                   {{"threshold=otsu", "basins=dark"}, 50},
                                                   {{"threshold=80", "mask=" + scratch("mask.tif").string()}, 10}}) {
            QCOMPARE(std::ranges::count(regionsOf(ramp, settings), 1U), 6 * columns);
        }
    }

    void smoothingIsAGaussianInSpaceAndKeepsHoles() {
        const glm::dvec3 spacing(0.5, 1, 0.8);
        const glm::ivec3 centre(20, 10, 12);
        Segmenting spike(
            engine(),
            volumeOf(2 * centre + 1, [&](glm::ivec3 voxel) { return voxel == centre; }, DataType::UInt8, spacing));
        const auto values = spike.relief({"smooth-length=2"});
        for (const glm::ivec3 offset : {glm::ivec3(0), {4, 0, 0}, {0, -2, 0}, {-3, 1, 5}}) {
            const double expected = std::exp(-std::pow(glm::length(spacing * glm::dvec3(offset)), 2) / 8) * 0.4 /
                                    std::pow(8 * std::numbers::pi, 1.5);
            VERIFY_NEAR(values[spike.volume().grid.indexOf(centre + offset)] / expected, 1.0, 1e-3);
        }
        const auto holed =
            Segmenting(engine(), volumeOf({9, 9, 9}, [](glm::ivec3 voxel) { return voxel.x == 4 ? nan : 3; }))
                .relief({"smooth=2"});
        QCOMPARE(std::ranges::count_if(holed, [](float value) { return std::abs(value - 3) < 1e-5; }), 8 * 81);
    }

    void theGradientOfAPlaneIsItsSlope() {
        Segmenting plane(engine(),
                         volumeOf({5, 6, 7}, [](glm::ivec3 voxel) { return voxel.x + 3 * voxel.y + 12 * voxel.z; },
                                  DataType::UInt8, {0.5, 1, 2}));
        QCOMPARE(std::ranges::count(plane.relief({"relief=gradient"}), 7.0F), 5 * 6 * 7);
    }

    void distancesAreExactAmongUnevenVoxels() {
        for (unsigned seed = 0; seed < 12; ++seed) {
            std::mt19937 random(seed);
            const glm::ivec3 shape{1 + random() % 75, 1 + random() % 20, 1 + random() % 20};
            const glm::dvec3 spacing = seed % 2 == 0 ? glm::dvec3(1) : glm::dvec3(0.3, 0.77, 1.9);
            std::vector<glm::ivec3> outside(1 + seed * seed);
            std::ranges::generate(
                outside, [&] { return glm::ivec3{random() % shape.x, random() % shape.y, random() % shape.z}; });
            Segmenting segmenting(engine(),
                                  volumeOf(
                                      shape, [&](glm::ivec3 voxel) { return std::ranges::count(outside, voxel) == 0; },
                                      DataType::UInt8, spacing));
            const auto distances = segmenting.relief({"relief=distance", "threshold=0.5"});
            for (std::size_t index = 0; index < distances.size(); ++index) {
                double nearest = 1e9;
                for (const auto other : outside) {
                    nearest = std::min(
                        nearest, glm::length(spacing * glm::dvec3(other - segmenting.volume().grid.voxelAt(index))));
                }
                VERIFY_NEAR(distances[index], nearest, 1e-6 * nearest);
            }
        }
    }

    void markersGiveThePriorityFlood() {
        auto volume = smoothNoise(engine(), {40, 23, 19}, 1.2, 3);
        std::fill_n(volume.stored<float>().begin() + 5000, 300, nan);
        Labels markers(volume.grid.voxelCount());
        for (std::uint32_t marker = 1; marker <= 25; ++marker) {
            std::fill_n(markers.begin() + marker * 677, marker, marker % 20 + 1);
        }
        io::writeVolume(scratch("markers.nii"), volumeOf(volume.grid.shape, [&](glm::ivec3 voxel) {
                            return markers[volume.grid.indexOf(voxel)];
                        }));
        Segmenting segmenting(engine(), volume);
        for (const int connectivity : connectivities) {
            segmenting.run({"markers=" + scratch("markers.nii").string(), connecting(connectivity)});
            QVERIFY(std::ranges::equal(segmenting.whole().labels().frame(),
                                       floodedLabels(volume, markers, connectivity),
                                       [](double ours, double theirs) { return ours == theirs; }));
        }
    }

    void paintedMarkersPartAFlatBarAndMarkItsBackground() {
        Segmenting bar(engine(), volumeOf({60, 5, 5}, [](glm::ivec3) { return 1; }));
        QCOMPARE(bar.run({"paint=5,2,2,1,4,24,2,2,1,9,55,2,2,1,0,500,0,0,1,3", connecting(6)}).regions, 2U);
        const auto labels = bar.whole().labels();
        for (const auto [x, label] : {std::array{0, 4}, {14, 4}, {15, 9}, {39, 9}, {40, 0}}) {
            QCOMPARE(labels.at(labels.grid.indexOf({x, 2, 2})), label);
        }
    }

    void aPaintedMarkerLeavesOtherRegionsTheirVoxels() {
        for (unsigned seed = 0; seed < 6; ++seed) {
            Segmenting noise(engine(), smoothNoise(engine(), {40, 30, 20}, 1.2, seed));
            Settings settings{"threshold=none", "depth=0.03", connecting(connectivities.at(seed % 3))};
            const auto before = noise.regions(settings);
            settings.emplace_back("paint=20,15,10,0,1");
            const auto after = noise.regions(settings);
            const auto touched = before[noise.volume().grid.indexOf({20, 15, 10})];
            std::set<std::pair<std::uint32_t, std::uint32_t>> pairs;
            for (std::size_t voxel = 0; voxel < before.size(); ++voxel) {
                if (before[voxel] != touched) {
                    pairs.emplace(before[voxel], after[voxel]);
                }
            }
            QCOMPARE_GT(std::ranges::max(before), 20U);
            QCOMPARE(pairs.size(), std::ranges::max(before) - 1);
            QCOMPARE(std::ranges::max(after), std::ranges::max(before));
        }
    }

    void aRegionBesideAPaintedMarkerKeepsItsLastMerge() {
        Segmenting noise(engine(), smoothNoise(engine(), {40, 30, 20}, 1.2, 1));
        Settings settings{"threshold=none", "depth=0.08"};
        const auto regions = noise.regions(settings);
        const Grid& grid = noise.volume().grid;
        std::map<std::size_t, std::array<glm::dvec3, 2>> merges;
        for (std::size_t voxel = 0; voxel < regions.size(); voxel += 997) {
            const auto merge = noise.lastMergeAt(grid.toWorld(grid.voxelAt(voxel)));
            if (merge && regions[voxel] != regions[grid.indexOf({20, 15, 10})]) {
                merges[voxel] = *merge;
            }
        }
        QCOMPARE_GT(merges.size(), 3U);
        settings.emplace_back("paint=20,15,10,0,1");
        noise.run(settings);
        for (const auto& [voxel, merge] : merges) {
            QVERIFY(noise.lastMergeAt(grid.toWorld(grid.voxelAt(voxel))) == merge);
        }
    }

    /// Hues by chance would be within 15° of each other over a twelfth of the borders.
    void neighboursHaveDifferentHues() {
        Segmenting noise(engine(), smoothNoise(engine(), {60, 50, 40}, 1.5, 7));
        const auto regions = noise.regions({"threshold=none"});
        const auto rows = noise.whole().table.rows;
        const auto hueOf = [&](std::size_t voxel) { return QColor(rows.at(regions[voxel] - 1).colour).hue(); };
        double borders = 0;
        double alike = 0;
        for (std::size_t voxel = 1; voxel < regions.size(); ++voxel) {
            if (voxel % 60 != 0 && regions[voxel] != regions[voxel - 1]) {
                ++borders;
                alike += std::abs(std::remainder(hueOf(voxel) - hueOf(voxel - 1), 360)) < 15 ? 1 : 0;
            }
        }
        QCOMPARE_LT(alike / borders, 0.025);
    }

    /// On a GPU this holds it to the CPU, to the last voxel.
    void keptStagesGiveWhatAFreshCpuRunDoes() {
        Engine cpu(false);
        const auto volume = smoothNoise(cpu, {45, 27, 22}, 0.8, 4);
        Segmenting kept(engine(), volume);
        const std::vector<Settings> choices{
            {"smooth=0", "smooth=1.3", "smooth-length=0.7"},
            {"threshold=none", "threshold=otsu", "threshold=0.3sigma"},
            {"relief=intensity", "relief=gradient", "relief=distance"},
            {"basins=bright", "basins=dark"},
            {"connectivity=6", "connectivity=18", "connectivity=26"},
            {"merge=none", "merge=depth", "merge=scale-space"},
            {"depth=0.02", "steps=1", "steps=3", "regions=9"},
            {"min-size=0", "min-size=30"},
            {"step-size=1", "step-size=0.6"},
            {"names=0,0,0=a", "split=20,10,10", "join=3,3,3,40,20,20", "paint=9,9,9,2,1,30,20,9,2,2"}};
        Settings settings;
        std::ranges::transform(choices, std::back_inserter(settings),
                               [](const Settings& some) { return some.front(); });
        std::seed_seq seed{5};
        std::mt19937 random(seed);
        for (int change = 0; change < 150; ++change) {
            const auto which = random() % choices.size();
            settings[which] = choices[which][random() % choices[which].size()];
            Segmenting fresh(cpu, volume);
            QVERIFY2(kept.regions(settings) == fresh.regions(settings), join(settings, " ").c_str());
            QCOMPARE(kept.whole().table.csv(), fresh.whole().table.csv());
        }
    }
};

const bool registered = registerSuite<WatershedTest>("watershed");

} // namespace
} // namespace voxloom::test::watershed_suite

#include "WatershedTest.moc"
