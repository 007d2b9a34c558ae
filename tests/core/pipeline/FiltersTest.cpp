#include "tests/support/Suite.h"
#include "tests/support/engine/Layers.h"
#include "tests/support/engine/Segmenting.h"
#include "tests/support/engine/Tomography.h"

#include <random>

namespace voxloom::test::filters_suite {
namespace {

using Box3 = std::function<double(std::vector<double>)>;

/// By the definition: each voxel from the finite values in a box around it, with repeated edges.
Volume overBoxes(const Volume& volume, glm::ivec3 radii, const Box3& take) {
    const Grid& grid = volume.grid;
    const Grid box{2 * radii + 1};
    return volumeOf(grid.shape, [&](glm::ivec3 voxel) {
        std::vector<double> values;
        for (std::size_t place = 0; place < box.voxelCount(); ++place) {
            const double value =
                volume.at(grid.indexOf(glm::clamp(voxel + box.voxelAt(place) - radii, glm::ivec3(0), grid.shape - 1)));
            if (std::isfinite(value)) {
                values.push_back(value);
            }
        }
        return take(values);
    });
}

/// Filters and crop against their definitions. tests/peers/filters.py compares them with SciPy and scikit-image.
class FiltersTest : public Suite {
    Q_OBJECT

    [[nodiscard]] Volume applied(const std::string& operation, const Volume& volume, const Settings& settings,
                                 const Backend& backend) {
        const Path file = scratch("input.nrrd");
        io::writeVolume(file, volume);
        Scene scene;
        const LayerId layer = addChild(scene, operation, addFile(scene, "image", file), settings);
        return imageOf(backend, scene, layer);
    }
    [[nodiscard]] Volume filtered(const Volume& volume, const Settings& settings) {
        return applied("filter", volume, settings, engine().stages().backend());
    }

    static Volume noise(DataType type = DataType::Float32) {
        std::mt19937 random(5); // NOLINT(*-msc*, bugprone-random-generator-seed): the same cases every time
        std::vector<double> values(std::size_t{23} * 14 * 9);
        std::ranges::generate(values, [&] { return static_cast<double>(random() % 60000) / 7; });
        const Grid grid{{23, 14, 9}};
        return volumeOf(grid.shape, [&](glm::ivec3 voxel) { return values[grid.indexOf(voxel)]; }, type, {1, 1, 2});
    }
    static double at(const Volume& volume, glm::ivec3 voxel) { return volume.at(volume.grid.indexOf(voxel)); }

private slots:
    void aGaussianIsRoundInSpace() {
        const auto point =
            volumeOf({25, 25, 13}, [](glm::ivec3 voxel) { return voxel == glm::ivec3(12, 12, 6) ? 1 : 0; },
                     DataType::UInt8, {0.5, 0.5, 1});
        const auto result = filtered(point, {"size=1.25"});
        const double peak = 0.25 / std::pow(1.25 * std::sqrt(2 * std::numbers::pi), 3);
        VERIFY_NEAR(at(result, {12, 12, 6}), peak, 1e-3 * peak);
        VERIFY_NEAR(at(result, {16, 12, 6}), peak * std::exp(-2 / (1.25 * 1.25)), 1e-3 * peak);
        VERIFY_NEAR(at(result, {12, 12, 8}), at(result, {16, 12, 6}), 1e-6 * peak);
    }

    void aMedianIsTheMiddleOfItsBox() {
        for (const auto type : {DataType::UInt16, DataType::Float32}) {
            for (const auto& [size, radii] :
                 {std::pair{"size=0.9", glm::ivec3(1, 1, 0)}, {"size=2", {2, 2, 1}}, {"size=4", {4, 4, 2}}}) {
                const auto result = filtered(noise(type), {"method=median", size});
                QCOMPARE(result.type, type);
                QCOMPARE(differenceOf(result, overBoxes(noise(type), radii, median)), 0.0);
            }
        }
    }

    void theBackgroundIsAnOpeningOrAClosing() {
        const Box3 least = [](const auto& values) { return std::ranges::min(values); };
        const Box3 greatest = [](const auto& values) { return std::ranges::max(values); };
        const Volume image = noise(DataType::UInt16);
        for (const int radius : {2, 6, 14}) {
            for (const bool isDark : {false, true}) {
                const glm::ivec3 radii(radius, radius, radius / 2);
                const auto ground =
                    overBoxes(overBoxes(image, radii, isDark ? greatest : least), radii, isDark ? least : greatest);
                const auto result = filtered(image, {"method=background", "size=" + std::to_string(radius),
                                                     isDark ? "objects=dark" : "objects=bright"});
                QCOMPARE(differenceOf(result, volumeOf(image.grid.shape,
                                                       [&](glm::ivec3 voxel) {
                                                           return std::abs(at(image, voxel) - at(ground, voxel));
                                                       })),
                         0.0);
            }
        }
    }

    void gradientsAndDistancesAreInTheFilesUnit() {
        const auto ramp =
            volumeOf({9, 9, 9}, [](glm::ivec3 voxel) { return 3 * voxel.x + 8 * voxel.z; }, DataType::UInt8, {1, 1, 2});
        VERIFY_NEAR(at(filtered(ramp, {"method=gradient"}), {4, 4, 4}), 5.0, 1e-6);
        const auto hole = volumeOf({9, 9, 9}, [](glm::ivec3 voxel) { return voxel == glm::ivec3(1) ? 0 : 1; },
                                   DataType::UInt8, {1, 1, 2});
        VERIFY_NEAR(at(filtered(hole, {"method=distance"}), {4, 1, 3}), 5.0, 1e-6);
        VERIFY_NEAR(at(filtered(hole, {"method=distance", "objects=dark"}), {1, 1, 1}), 1.0, 1e-6);
    }

    void tubenessIsHighOnATubeOfAnyDirectionAndNoneOnASheet() {
        // A Gaussian tube of sigma s has, at the scale s, a quarter of its height.
        for (const glm::dvec3 axis :
             {glm::dvec3(1, 0, 0), glm::normalize(glm::dvec3(1, 2, 3)), glm::normalize(glm::dvec3(-3, 1, 2))}) {
            const auto made = [&](const std::function<double(glm::dvec3)>& distance) {
                return volumeOf({41, 41, 41}, [&](glm::ivec3 voxel) {
                    return 100 * std::exp(-std::pow(distance(glm::dvec3(voxel - 20)), 2) / 18);
                });
            };
            const auto tube = made([&](glm::dvec3 place) { return glm::length(glm::cross(place, axis)); });
            const auto sheet = made([&](glm::dvec3 place) { return glm::dot(place, axis); });
            VERIFY_NEAR(at(filtered(tube, {"method=tubeness", "size=3"}), {20, 20, 20}), 25.0, 0.1);
            QCOMPARE_LT(at(filtered(tube, {"method=tubeness", "size=3", "objects=dark"}), {20, 20, 20}), 0.1);
            QCOMPARE_LT(at(filtered(sheet, {"method=tubeness", "size=3"}), {20, 20, 20}), 1.5);
        }
    }

    void thresholdsKeepBothEndsOrFollowTheLocalMean() {
        const auto ramp = volumeOf({100, 3, 3}, [](glm::ivec3 voxel) { return voxel.x; }, DataType::UInt8);
        const auto between = filtered(ramp, {"method=threshold", "low=10", "high=19"});
        QCOMPARE(between.type, DataType::UInt8);
        QCOMPARE(statisticsOf(between).sum, 90.0);
        QCOMPARE(statisticsOf(filtered(ramp, {"method=threshold"})).sum, 450.0);
        const auto spots = volumeOf({100, 9, 9}, [](glm::ivec3 voxel) {
            return voxel.x + (voxel.x % 20 == 10 && voxel.y == 4 && voxel.z == 4 ? 20 : 0);
        });
        QCOMPARE(statisticsOf(filtered(spots, {"method=local-threshold", "size=3", "offset=5"})).sum, 5.0);
    }

    void resamplingKeepsEachValueInItsPlace() {
        const auto linear = [](glm::dvec3 place) { return place.x + 2 * place.y + 3 * place.z; };
        const glm::dvec3 spacing(1, 1, 3);
        const auto ramp = volumeOf(
            {40, 30, 12}, [&](glm::ivec3 voxel) { return linear(glm::dvec3(voxel) * spacing); }, DataType::Int16,
            spacing);
        for (const double size : {0.7, 1.0, 2.5}) {
            const auto result = filtered(ramp, {"method=resample", "size=" + std::to_string(size)});
            VERIFY_NEAR(glm::distance(result.grid.spacing(), glm::dvec3(size)), 0.0, 1e-9);
            VERIFY_NEAR(glm::distance(result.grid.bounds().centre(), ramp.grid.bounds().centre()), 0.0, 1e-9);
            const glm::ivec3 voxel = result.grid.shape / 3;
            VERIFY_NEAR(at(result, voxel), linear(result.grid.toWorld(voxel)), 1e-3);
        }
        QCOMPARE(filtered(ramp, {"method=resample", "interpolation=nearest"}).type, DataType::Int16);
    }

    void resamplingSquaresAShearedGrid() {
        Volume ramp = volumeOf({20, 20, 20}, [](glm::ivec3 voxel) { return voxel.y + 0.5 * voxel.z; });
        ramp.grid.voxelToWorld[2].y = 0.5;
        const auto result = filtered(ramp, {"method=resample", "size=1"});
        QCOMPARE(result.grid.axes(), glm::dmat3(1));
        QCOMPARE(result.grid.shape, glm::ivec3(20, 30, 20));
        VERIFY_NEAR(at(result, {5, 12, 7}), result.grid.toWorld({5, 12, 7}).y, 1e-4);
    }

    void aValueThatIsNotFiniteStaysInItsVoxel() {
        Volume image = noise();
        image.stored<float>()[image.grid.indexOf({9, 7, 4})] = std::numeric_limits<float>::quiet_NaN();
        for (const std::string method : {"gaussian", "median", "background", "gradient", "tubeness"}) {
            const auto result = filtered(image, {"method=" + method, "size=2"});
            QCOMPARE(std::ranges::count_if(result.stored<float>(), [](float value) { return !std::isfinite(value); }),
                     1);
        }
    }

    void theGpuGivesTheBytesOfTheCpu() {
        if (!onGpu()) {
            QSKIP("This is for the GPU's variant.");
        }
        for (const auto& method : operationNamed("filter").parameters.front().choices) {
            for (const auto type : {DataType::UInt16, DataType::Float32}) {
                const Settings settings{"method=" + method, "size=1.7"};
                QVERIFY2(filtered(noise(type), settings).bytes ==
                             applied("filter", noise(type), settings, hostBackend()).bytes,
                         method.c_str());
            }
        }
    }

    void sizesThatMakeNoSenseAreRefused() {
        for (const auto& [settings, cause] : {std::pair<Settings, const char*>{{"size=1000"}, "at most 200"},
                                              {{"method=median", "size=0.1"}, "too small"},
                                              {{"method=resample", "size=0.0001"}, "more voxels"},
                                              {{"method=resample", "size=0"}, "too small"},
                                              {{"method=threshold", "low=5", "high=2"}, "no value lies between"}}) {
            VERIFY_MENTIONS(refusalOf([&] { std::ignore = filtered(noise(), settings); }), cause);
        }
    }

    void aCropKeepsTypeValuesAndPlace() {
        const auto large =
            volumeOf({9, 8, 7}, [](glm::ivec3 voxel) { return 2'000'000'001 + voxel.x + 10 * voxel.y + 100 * voxel.z; },
                     DataType::Int32, {1, 2, 3});
        const auto crop = [&](const std::string& box) {
            return applied("crop", large, {"box=" + box}, engine().stages().backend());
        };
        const auto part = crop("1:5,2:,:3");
        QCOMPARE(part.grid.shape, glm::ivec3(4, 6, 3));
        QCOMPARE(std::llround(at(part, {3, 5, 2})), 2'000'000'275);
        QCOMPARE(part.grid.toWorld({0, 0, 0}), large.grid.toWorld({1, 2, 0}));
        VERIFY_MENTIONS(refusalOf([&] { std::ignore = crop("0:10,:,:"); }), "end at 9");
    }
};

const bool registered = registerSuite<FiltersTest>("filters");

} // namespace
} // namespace voxloom::test::filters_suite

#include "FiltersTest.moc"
