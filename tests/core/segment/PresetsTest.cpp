#include "core/scene/Scene.h"
#include "core/segment/NoiseDepth.h"
#include "tests/support/Suite.h"
#include "tests/support/engine/Segmenting.h"

#include <random>

namespace voxloom::test::presets_suite {
namespace {

/// The one that the window starts with.
std::string presetFor(const Volume& image) {
    Scene scene;
    return scene.at(scene.derive("segment", scene.add(makeLayer("image", "A")), image.grid, summaryOf(image)))
        .recipe.text("preset");
}

/// The mask with the pieces of its background that are small and reach no edge, each found by a search of its own.
std::vector<bool> filledByDefinition(const Volume& mask, int axes, std::size_t largest) {
    const Grid& grid = mask.grid;
    std::vector<bool> filled(grid.voxelCount());
    std::vector<bool> seen(filled.size());
    for (std::size_t start = 0; start < filled.size(); ++start) {
        filled[start] = filled[start] || mask.at(start) != 0;
        if (filled[start] || seen[start]) {
            continue;
        }
        std::vector piece{start};
        seen[start] = true;
        bool isOpen = false;
        for (std::size_t next = 0; next < piece.size(); ++next) {
            for (int face = 0; face < 2 * axes; ++face) {
                glm::ivec3 beside = grid.voxelAt(piece[next]);
                beside[face / 2] += face % 2 * 2 - 1;
                isOpen = isOpen || !grid.contains(beside);
                if (grid.contains(beside) && mask.at(grid.indexOf(beside)) == 0 && !seen[grid.indexOf(beside)]) {
                    seen[piece.emplace_back(grid.indexOf(beside))] = true;
                }
            }
        }
        std::ranges::for_each(piece, [&](std::size_t voxel) { filled[voxel] = !isOpen && piece.size() <= largest; });
    }
    return filled;
}

/// Generated objects of known sizes, by the presets that estimate those.
class PresetsTest : public Suite {
    Q_OBJECT

private slots:
    void nucleiOfAnySizeAndBrightnessAreFound() {
        for (const int side : {12, 22, 40}) {
            Segmenting balls(engine(), unevenBalls(side));
            const auto& outcome = balls.run({"preset=nuclei"});
            QCOMPARE(outcome.regions, 24U);
            VERIFY_NEAR(diameterOf(outcome) / (0.7 * side), 1.0, 0.25);
            for (const auto& row : balls.whole().table.rows) {
                VERIFY_NEAR(std::cbrt(row.volume * 6 / std::numbers::pi) / (0.7 * side), 1.0, 0.12);
            }
        }
    }

    void cellsAreFoundBetweenWallsOfAnyBrightness() {
        for (const int side : {14, 30}) {
            const glm::ivec3 shape = glm::ivec3(4, 3, 2) * side;
            Segmenting cells(engine(), volumeOf(shape, [&](glm::ivec3 voxel) {
                                 const glm::dvec3 offset = glm::abs(cubeAt(voxel, side).second);
                                 const bool isWall = std::max({offset.x, offset.y, offset.z}) > side / 2.0 - 1;
                                 return ((isWall ? 200 : 20) + 60 * noiseAt(voxel)) * (1 - 0.18 * voxel.x / side);
                             }));
            // The dimmest walls count as insides for the diameter, which is then within a factor of two.
            VERIFY_NEAR(std::log2(diameterOf(cells.run({"preset=cells"})) / side), 0.0, 1.0);
            QCOMPARE(matchScoreOf(cells.whole().labels(),
                                  volumeOf(shape, [&](glm::ivec3 voxel) { return cubeAt(voxel, side).first; })),
                     1.0);
        }
    }

    void aColonyIsNotMeasuredAsANucleus() {
        for (const int across : {2, 3, 5}) {
            Segmenting colony(
                engine(), volumeOf({400, 300, 1}, [&](glm::ivec3 voxel) {
                    const bool isInColony = isVoxelOf(voxel - glm::ivec3(120, 96, 0), {24 * across, 24 * across, 1});
                    const double away = glm::length(glm::dvec2(cubeAt(voxel, 24).second));
                    return (isInColony ? 20 + 180 * std::clamp((13.5 - away) / 4, 0.0, 1.0) : 0) + 10 * noiseAt(voxel);
                }));
            QCOMPARE(colony.run({"preset=nuclei"}).regions, static_cast<unsigned>(across * across));
        }
    }

    void oneLargeNucleusIsNoUnevenLight() {
        for (const auto& [radius, rim] : {std::pair{115, 10}, {130, 10}, {130, 70}}) {
            Segmenting nucleus(engine(), volumeOf({300, 300, 1}, [&](glm::ivec3 voxel) {
                                   const double away = glm::distance(glm::dvec2(voxel), {150, 150});
                                   return 200 * std::clamp((radius - away) / rim, 0.0, 1.0) + 60 * noiseAt(voxel);
                               }));
            QCOMPARE(nucleus.run({"preset=nuclei"}).regions, 1U);
        }
    }

    void theCornersOfACloseCropAreNoDarkNuclei() {
        for (const glm::ivec3 shape : {glm::ivec3(250, 200, 1), {60, 44, 1}}) {
            Segmenting nucleus(engine(), volumeOf(shape, [&](glm::ivec3 voxel) {
                                   const double away =
                                       glm::length(2.0 * glm::dvec2(voxel) / glm::dvec2(shape - 1) - 1.0);
                                   return 200 / (1 + std::exp(30 * (away - 1))) + 30 * noiseAt(voxel);
                               }));
            QCOMPARE(nucleus.run({"preset=nuclei"}).regions, 1U);
            VERIFY_NEAR(static_cast<double>(nucleus.whole().table.rows.at(0).voxels) / shape.x / shape.y,
                        std::numbers::pi / 4, 0.06);
        }
    }

    void oneDarkNucleusInACropIsFound() {
        Segmenting nucleus(engine(), volumeOf({90, 90, 1}, [](glm::ivec3 voxel) {
                               return (glm::distance(glm::dvec2(voxel), {45, 45}) < 22 ? 40 : 200) +
                                      30 * noiseAt(voxel);
                           }));
        QCOMPARE(nucleus.run({"preset=nuclei"}).regions, 1U);
        VERIFY_NEAR(static_cast<double>(nucleus.whole().table.rows.at(0).voxels) / (22 * 22 * std::numbers::pi), 1,
                    0.15);
    }

    void aNegativeGivesTheSameObjects() {
        const Volume walls = volumeOf({80, 60, 40}, [](glm::ivec3 voxel) {
            const glm::dvec3 offset = glm::abs(cubeAt(voxel, 20).second);
            return (std::max({offset.x, offset.y, offset.z}) > 9 ? 200 : 20) + 60 * noiseAt(voxel);
        });
        for (auto [preset, image] : {std::pair{"preset=cells", walls}, {"preset=nuclei", unevenBalls(22)}}) {
            Segmenting positive(engine(), image);
            QVERIFY(positive.run({preset}).notes.empty());
            std::ranges::for_each(image.stored<float>(), [](float& value) { value = 255 - value; });
            Segmenting negative(engine(), image);
            const LabelOutcome& outcome = negative.run({preset});
            QCOMPARE(outcome.regions, 24U);
            QCOMPARE(outcome.notes.size(), 1U);
            QCOMPARE(matchScoreOf(negative.whole().labels(), positive.whole().labels()), 1.0);
        }
    }

    void darkWallsAreFoundUnderASpotOfLight() {
        const glm::ivec3 shape(320, 320, 1);
        Segmenting cells(engine(), volumeOf(shape, [](glm::ivec3 voxel) {
                             const glm::dvec3 offset = glm::abs(cubeAt(voxel, 20).second);
                             const double away = glm::distance(glm::dvec2(voxel), {100, 100});
                             return (std::max(offset.x, offset.y) > 9 ? 90 : 130) +
                                    90 * std::exp(-away * away / 12'000) + 10 * noiseAt(voxel);
                         }));
        cells.run({"preset=cells"});
        QCOMPARE_GT(matchScoreOf(cells.whole().labels(),
                                 volumeOf(shape, [](glm::ivec3 voxel) { return cubeAt(voxel, 20).first; })),
                    0.95);
    }

    void wallsThatAreBothDarkAndBrightAreAskedAbout() {
        Segmenting cells(
            engine(), volumeOf({160, 160, 1}, [](glm::ivec3 voxel) {
                const auto reliefAt = [](int place) { return (place % 20 < 2 ? 40 : 0) - (place % 20 >= 18 ? 40 : 0); };
                return (voxel.y < 6 ? 0 : 150) + reliefAt(voxel.x) + reliefAt(voxel.y) + 10 * noiseAt(voxel);
            }));
        VERIFY_MENTIONS(refusalOf([&] { cells.run({"preset=cells"}); }), "--basins");
        QCOMPARE_GT(cells.run({"preset=cells", "basins=bright", "diameter=20"}).regions, 48U);
    }

    void crowdedNucleiAreNotTakenForTheBackgroundOfDarkOnes() {
        Segmenting nuclei(engine(), volumeOf({160, 160, 1}, [](glm::ivec3 voxel) {
                              return (glm::length(glm::dvec2(cubeAt(voxel, 20).second)) < 9.7 ? 200 : 20) +
                                     30 * noiseAt(voxel);
                          }));
        QCOMPARE(nuclei.run({"preset=nuclei"}).regions, 64U);
    }

    void bandsOfBackgroundAreNotMeasuredAsCells() {
        constexpr int side = 20;
        const glm::ivec3 shape(8 * side, 8 * side, 1);
        Segmenting cells(engine(), volumeOf(shape, [&](glm::ivec3 voxel) {
                             const glm::dvec3 offset = glm::abs(cubeAt(voxel, side).second);
                             return (std::max(offset.x, offset.y) > side / 2.0 - 1 ? 100 : 0) +
                                    80 * std::sin((voxel.x + 0.3 * voxel.y) / 22) + 30 * noiseAt(voxel);
                         }));
        VERIFY_NEAR(std::log2(diameterOf(cells.run({"preset=cells"})) / side), 0.0, 0.6);
        QCOMPARE_GT(matchScoreOf(cells.whole().labels(),
                                 volumeOf(shape, [&](glm::ivec3 voxel) { return cubeAt(voxel, side).first; })),
                    0.9);
    }

    void nucleiInNoiseAsStrongAsTheirSignalStayWhole() {
        constexpr int side = 28;
        const glm::ivec3 shape(8 * side, 8 * side, 1);
        const auto discAt = [&](glm::ivec3 voxel) {
            const auto [number, offset] = cubeAt(voxel, side);
            return glm::length(glm::dvec2(offset)) < 0.32 * side ? number : 0;
        };
        std::mt19937 random(1); // NOLINT(*-msc*, bugprone-random-generator-seed): the same noise every time
        Volume image = volumeOf(shape, [&](glm::ivec3 voxel) { return discAt(voxel) > 0 ? 100 : 0; });
        std::ranges::for_each(image.stored<float>(),
                              [&](float& value) { value += std::normal_distribution(0.0F, 150.0F)(random); });
        Segmenting nuclei(engine(), image);
        nuclei.run({"preset=nuclei"});
        QCOMPARE_GT(matchScoreOf(nuclei.whole().labels(), volumeOf(shape, discAt)), 0.9);
    }

    void theDepthOfCellsFollowsTheNoise() {
        constexpr int side = 30;
        const glm::ivec3 shape(8 * side, 8 * side, 1);
        for (const double noise : {0.0, 60.0, 200.0}) {
            Segmenting cells(engine(), volumeOf(shape, [&](glm::ivec3 voxel) {
                                 const glm::dvec3 offset = glm::abs(cubeAt(voxel, side).second);
                                 return (std::max(offset.x, offset.y) > side / 2.0 - 1 ? 200 : 20) +
                                        noise * noiseAt(voxel);
                             }));
            QCOMPARE(cells.run({"preset=cells"}).regions, 64U);
        }
    }

    static void aFewDeepCellsDoNotMakeNoiseOfTheOthers() {
        for (unsigned seed = 0; seed < 200; ++seed) {
            std::mt19937 random(seed);
            std::vector<segment::Link> passes(2300);
            for (int pass = 0; pass < std::ssize(passes); ++pass) {
                passes[pass].value = pass < 1800 ? std::exponential_distribution(15.0F)(random)
                                                 : 0.3F + std::exponential_distribution(4.0F)(random);
            }
            QCOMPARE_LT(segment::depthAboveNoise(passes, std::array{0.0F}), 0.6);
        }
    }

    void aFewCellsInMuchNoiseAreFound() {
        std::mt19937 random(4);
        Segmenting cells(engine(), volumeOf({400, 400, 1}, [&](glm::ivec3 voxel) {
                             const glm::ivec3 own = voxel - glm::ivec3(15, 15, 0);
                             const bool isWall = isVoxelOf(own, {122, 122, 1}) && (own.x % 30 < 2 || own.y % 30 < 2);
                             return (isWall ? 100 : 0) + std::normal_distribution(20.0, 15.0)(random);
                         }));
        VERIFY_NEAR(static_cast<double>(cells.run({"preset=cells", "diameter=30"}).regions), 17.0, 3.0);
    }

    void dimNucleiOnAQuietBackgroundAreFound() {
        constexpr int side = 24;
        Segmenting balls(engine(), volumeOf(glm::ivec3(4, 3, 1) * side, [&](glm::ivec3 voxel) {
                             const auto [number, offset] = cubeAt(voxel, side);
                             return (glm::length(offset) < 0.3 * side ? (number % 4 == 0 ? 60 : 200) : 0) +
                                    4 * noiseAt(voxel);
                         }));
        QCOMPARE(balls.run({"preset=nuclei"}).regions, 12U);
    }

    void theSpaceAroundATissueIsNotMeasuredAsACell() {
        constexpr int side = 12;
        const auto cellAt = [&](glm::ivec3 voxel) {
            return isVoxelOf(voxel - glm::ivec3(48, 48, 0), {36, 24, 24}) ? cubeAt(voxel, side).first : 0;
        };
        Segmenting tissue(engine(), volumeOf({130, 120, 24}, [&](glm::ivec3 voxel) {
                              const glm::dvec3 offset = glm::abs(cubeAt(voxel, side).second);
                              const bool isWall = cellAt(voxel) > 0 && std::max({offset.x, offset.y, offset.z}) > 5;
                              return (isWall ? 200 : 20) + 30 * noiseAt(voxel);
                          }));
        VERIFY_NEAR(std::log2(diameterOf(tissue.run({"preset=cells"})) / side), 0.0, 0.5);
        QCOMPARE_GT(matchScoreOf(tissue.whole().labels(), volumeOf({130, 120, 24}, cellAt)), 0.85);
    }

    void grainsWithCavitiesAreWhole() {
        constexpr int side = 36;
        Segmenting grains(engine(), volumeOf(glm::ivec3(3, 2, 2) * side, [&](glm::ivec3 voxel) {
                              const glm::dvec3 offset = cubeAt(voxel, side).second;
                              return (glm::length(offset) < 0.52 * side && glm::length(offset - 2.0) > 3 ? 200 : 0) +
                                     80 * noiseAt(voxel);
                          }));
        QCOMPARE(grains.run({"preset=grains"}).regions, 12U);
        const std::size_t cavity = grains.volume().grid.indexOf(glm::ivec3(side / 2 + 2));
        QCOMPARE_GT(grains.whole().voxels[cavity], 0U);
        QCOMPARE(grains.regions({"preset=grains", "fill-holes=none"})[cavity], 0U);
    }

    void holesAreFilledAsDefined() {
        std::mt19937 random(3);
        for (const glm::ivec3 shape : {glm::ivec3(70, 17, 9), {64, 9, 5}, {33, 30, 1}}) {
            for (const auto& [holes, axes, share] :
                 {std::tuple{"fill-holes=slices", 2, 48U}, {"fill-holes=volume", shape.z > 1 ? 3 : 2, 70U}}) {
                Segmenting mask(engine(),
                                volumeOf(shape, [&](glm::ivec3 /*voxel*/) { return random() % 100 < share ? 1 : 0; }));
                const auto regions = mask.regions({"threshold=1", holes, "diameter=6"});
                QVERIFY(std::vector<bool>(regions.begin(), regions.end()) ==
                        filledByDefinition(mask.volume(), axes, axes == 2 ? 9 : 27));
            }
        }
    }

    void theDecidedValuesGiveTheSameAgainOnTheCpu() {
        Engine cpu(false);
        for (const std::string preset : {"preset=nuclei", "preset=cells", "preset=grains"}) {
            Segmenting first(engine(), unevenBalls(18));
            Settings settings{preset};
            for (const auto& [name, value] : first.run({preset}).decided) {
                settings.push_back(name + "=" + valueText(value));
            }
            QVERIFY2(Segmenting(cpu, unevenBalls(18)).regions(settings) == first.whole().voxels, preset.c_str());
        }
    }

    void anEvenImageHasNoNuclei() {
        for (const glm::ivec3 shape : {glm::ivec3(1), {1, 1, 9}, {20, 20, 1}, {9, 8, 7}}) {
            QCOMPARE(Segmenting(engine(), volumeOf(shape, [](glm::ivec3 /*voxel*/) { return 7; }))
                         .run({"preset=nuclei"})
                         .regions,
                     0U);
        }
    }

    void noiseAloneIsAQuestion() {
        std::mt19937 random(9);
        for (const glm::ivec3 shape : {glm::ivec3(60, 50, 40), {200, 180, 1}}) {
            Segmenting noise(engine(), volumeOf(shape, [&](glm::ivec3 /*voxel*/) { return random() % 256; }));
            VERIFY_MENTIONS(refusalOf([&] { noise.run({"preset=nuclei"}); }), "Set --diameter");
        }
    }

    void noiseAloneHasNoNucleiOfAGivenDiameter() {
        for (const glm::ivec3 shape : {glm::ivec3(60, 50, 40), {200, 180, 1}}) {
            Segmenting blank(engine(), smoothNoise(engine(), shape, 0.1, 5));
            QCOMPARE(blank.run({"preset=nuclei", "diameter=12"}).regions, 0U);
        }
    }

    void voxelsWithNoValueDoNotChangeTheDiameter() {
        Volume balls = unevenBalls(22);
        const double whole = diameterOf(Segmenting(engine(), balls).run({"preset=nuclei"}));
        for (std::size_t index = 0; float& value : balls.stored<float>()) {
            value = balls.grid.voxelAt(index++).x < 44 ? value + 1000 : std::numeric_limits<float>::quiet_NaN();
        }
        Segmenting half(engine(), balls);
        const LabelOutcome& outcome = half.run({"preset=nuclei"});
        QCOMPARE(outcome.regions, 12U);
        VERIFY_NEAR(diameterOf(outcome) / whole, 1.0, 0.1);
    }

    void specksAreNoCells() {
        Segmenting specks(engine(), volumeOf({128, 128, 1}, noiseAt));
        VERIFY_MENTIONS(refusalOf([&] { specks.run({"preset=cells"}); }), "Set --diameter");
    }

    void hounsfieldUnitsAreNotGivenGrains() {
        for (const auto& [air, preset] : {std::pair{-1000, "bone"}, {20, "grains"}}) {
            const Volume scan =
                volumeOf({20, 20, 20}, [&](glm::ivec3 voxel) { return air + voxel.x / 7 * 900; }, DataType::Int16);
            QCOMPARE(presetFor(scan), preset);
        }
    }

    void aStainWithNoUnitIsNotGivenGrains() {
        const auto ballsWith = [](const std::function<double(double)>& profile) {
            Volume image = volumeOf({40, 40, 40}, [&](glm::ivec3 voxel) {
                return profile(glm::length(cubeAt(voxel, 20).second)) + 10 * noiseAt(voxel);
            });
            image.grid.unit = "voxel";
            return image;
        };
        QCOMPARE(presetFor(ballsWith([](double away) { return 200 * std::exp(-away * away / 40); })), "nuclei");
        QCOMPARE(presetFor(ballsWith([](double away) { return away < 8 ? 200 : 0; })), "grains");
    }
};

const bool registered = registerSuite<PresetsTest>("presets");

} // namespace
} // namespace voxloom::test::presets_suite

#include "PresetsTest.moc"
