#include "core/track/Phantom.h"
#include "tests/support/Suite.h"
#include "tests/support/Synthetic.h"

#include <random>

namespace voxloom::test::fit_suite {
namespace {

using namespace track;

/// Two shells of 30 directions, the lower with the scatter in b that scanners report.
Gradients twoShells() {
    Gradients gradients{{.b = 5}};
    for (int number = 0; number < 60; ++number) {
        const double height = (number % 30 + 0.5) / 30;
        gradients.push_back(
            {{glm::dvec2(std::cos(2.4 * number), std::sin(2.4 * number)) * std::sqrt(1 - height * height), height},
             number < 30 ? 990.0 + number % 5 * 5 : 2500});
    }
    return gradients;
}

class FitTest : public Suite {
    Q_OBJECT

    /// The same cylindrical tensor, with eigenvalues 1.7, 0.3 and 0.3 µm²/ms, in every voxel.
    std::string writeUniformScan(glm::dvec3 axis) {
        const auto gradients = twoShells();
        const Grid grid = centredGrid({5, 5, 5}, {1, 2, 3});
        io::writeFslGradients(scratch("uniform.nii"), grid, gradients);
        return writeImage(
            scratch("uniform.nii"), grid, static_cast<int>(gradients.size()), [&](glm::dvec3 /*position*/, int frame) {
                const auto& [direction, b] = gradients[frame];
                return frame == 0 ? 900
                                  : 900 * std::exp(-b / 1000 * (0.3 + 1.4 * std::pow(glm::dot(direction, axis), 2)));
            });
    }

    const glm::dvec3 axis_ = glm::normalize(glm::dvec3(1, -2, 3));

private slots:
    void polynomialsAndPeaksMatchRandomLobes() {
        for (unsigned seed = 0; seed < 100; ++seed) {
            std::mt19937 random(seed);
            const auto direction = [&] {
                return glm::normalize(glm::dvec3{std::normal_distribution()(random), std::normal_distribution()(random),
                                                 std::normal_distribution()(random)});
            };
            const auto first = direction();
            const auto second = glm::normalize(glm::cross(first, direction()));
            Harmonics sum{};
            std::ranges::transform(lobeAlong(first), lobeAlong(second), sum.begin(),
                                   [](float one, float other) { return one + 0.6F * other; });
            const auto shapes = shapesOf(engine().stages().backend(), std::span(&sum, 1), {0.1F, 0.9F}, ignoreProgress);
            const auto probe = direction();
            VERIFY_NEAR(shapes.fods[0].amplitude(probe),
                        std::pow(glm::dot(probe, first), 8) + 0.6 * std::pow(glm::dot(probe, second), 8), 1e-4);
            const auto& [largest, next, none] = shapes.peaks[0];
            QCOMPARE_LT(std::max(angleBetween(largest.direction, first), angleBetween(next.direction, second)), 0.05);
            VERIFY_NEAR(shapes.fods[0].largest(), 1, 1e-3);
            VERIFY_NEAR(next.amplitude, 0.6, 1e-3);
            QCOMPARE(none.amplitude, 0.0F);
        }
    }

    /// A hexagonal packing of 724 points has them 8.1 degrees apart.
    void theHemisphereIsEven() {
        const auto& sphere = hemisphere();
        for (int axis = 0; axis < Hemisphere::size; ++axis) {
            for (int rank = 0; rank < 5; ++rank) {
                const double angle = angleBetween(sphere.axis(axis), sphere.axis(sphere.neighbour(axis, rank)));
                QVERIFY(angle > 6.3 && angle < 11.8);
            }
        }
    }

    void peaksObeyThresholdAndSeparation() {
        const auto peakCount = [&](float floor, PeakRule rule) {
            Harmonics sum{};
            std::ranges::transform(lobeAlong({1, 0, 0}), lobeAlong({-0.34, 0.94, 0}), sum.begin(),
                                   [](float one, float other) { return one + 0.4F * other; });
            sum[0] += floor * std::sqrt(4 * pi);
            const auto shapes = shapesOf(engine().stages().backend(), std::span(&sum, 1), rule, ignoreProgress);
            return std::ranges::count_if(shapes.peaks[0], [](const Peak& peak) { return peak.amplitude > 0; });
        };
        QCOMPARE(peakCount(0, {0.3F, 0.9F}), 2);
        QCOMPARE(peakCount(0, {0.5F, 0.9F}), 1);
        // Heights count from the minimum, so a pedestal changes nothing; but not from below zero.
        QCOMPARE(peakCount(3, {0.5F, 0.9F}), 1);
        QCOMPARE(peakCount(-0.3F, {0.3F, 0.9F}), 1);
        QCOMPARE(peakCount(-2, {}), 0);
        // The lobes are 110 degrees apart, and so 70 as axes.
        QCOMPARE(peakCount(0, {0.3F, std::cos(80 * pi / 180)}), 1);
    }

    void aKnownTensorComesBack() {
        const auto model = engine().stages().model(Engine::source(writeUniformScan(axis_)));
        QCOMPARE(model->support.size(), 125U);
        VERIFY_NEAR(model->maps.at("fa")->at(62), 1.4 / std::sqrt(1.7 * 1.7 + 2 * 0.3 * 0.3), 1e-4);
        VERIFY_NEAR(model->maps.at("md")->at(62), 2.3e-3 / 3, 1e-7);
        QCOMPARE_LT(angleBetween(vectorAt(*model->maps.at("v1"), 62), axis_), 0.01);
    }

    void everyOdfPeaksAlongTheFibre() {
        const auto source = Engine::source(writeUniformScan(axis_));
        for (const auto kind : {OdfKind::Csd, OdfKind::Csa, OdfKind::Opdt}) {
            QCOMPARE_LT(angleBetween(engine().stages().shapes(source, kind)->peaks.at(62)[0].direction, axis_), 2);
        }
        // A constant-solid-angle ODF is a probability density, and so is the FOD of the response's own voxel.
        VERIFY_NEAR(engine().stages().odfs(source, OdfKind::Csa)->harmonics.at(62)[0] * std::sqrt(4 * pi), 1, 1e-5);
        VERIFY_NEAR(engine().stages().odfs(source, OdfKind::Csd)->harmonics.at(62)[0] * std::sqrt(4 * pi), 1, 0.1);
    }

    void shellsAreFoundNamedAndChosen() {
        const auto file = writeUniformScan(axis_);
        const auto model = engine().stages().model(Engine::source(file));
        QCOMPARE(model->notes.at(0).text, "Shells: b=0 (1), b=1000 (30), b=2500 (30).");
        QCOMPARE(model->shells.forOdfs().b, 2500.0);
        QCOMPARE(engine().stages().model(Engine::source(file, {"shells=0,1000"}))->shells.text(),
                 "b=0 (1), b=1000 (30)");
        VERIFY_MENTIONS(
            refusalOf([&] { std::ignore = engine().stages().model(Engine::source(file, {"shells=3000"})); }),
            "no shell at b=3000");
    }

    void wrongGradientAxesAreFoundAndFixed() {
        const auto right = engine().stages().model(Engine::source(phantomPath));
        QVERIFY(std::ranges::none_of(right->notes, &Note::isWarning));
        auto phantom = makePhantom();
        for (auto& [direction, b] : phantom.gradients) {
            direction = {direction.y, direction.x, -direction.z};
        }
        const auto file = writeScan(scratch("swapped.nii"), phantom);
        const auto kept = engine().stages().model(Engine::source(file, {"fix-gradients=false"}));
        QCOMPARE_LT(angleBetween(kept->gradients.back().direction, phantom.gradients.back().direction), 1e-3);
        const auto fixed = engine().stages().model(Engine::source(file));
        QCOMPARE(fixed->notes.back().setting, "fix-gradients");
        VERIFY_MENTIONS(fixed->notes.back().text.c_str(), "y, x, z");
        for (std::size_t volume = 2; volume < right->gradients.size(); ++volume) {
            QCOMPARE_LT(angleBetween(fixed->gradients[volume].direction, right->gradients[volume].direction), 1e-3);
        }
    }

    void unusableScansAreRefusedWithTheirCause() {
        const Grid grid = centredGrid({4, 4, 4}, {1, 1, 1});
        const auto refusal = [&](const std::string& file, const Settings& settings = {}) {
            return refusalOf([&] { std::ignore = engine().request(file, settings); });
        };
        const auto one = [](glm::dvec3 /*position*/, int /*frame*/) { return 1; };
        // 45 volumes are as many as an FOD has.
        VERIFY_MENTIONS(refusal(writeImage(scratch("bare.nii"), grid, 45, one)), "no gradient table");
        VERIFY_MENTIONS(refusal(writeImage(scratch("single.nii"), grid, 1, one)), "single 3D image");
        VERIFY_MENTIONS(
            refusal(writeScan(scratch("few.nii"), {Volume::zeros(grid, 3), {{}, {{1, 0, 0}, 1000}, {{0, 1, 0}, 1000}}}),
                    {"mask=" + scratch("single.nii").string()}),
            "too few volumes");
        Grid far = grid;
        far.voxelToWorld[3].x = 500;
        VERIFY_MENTIONS(refusal(phantomPath, {"mask=" + writeImage(scratch("far.nii"), far, 1, one)}),
                        "far.nii does not seem to lie on its image");
    }
};

const bool registered = registerSuite<FitTest>("fit");

} // namespace
} // namespace voxloom::test::fit_suite

#include "FitTest.moc"
