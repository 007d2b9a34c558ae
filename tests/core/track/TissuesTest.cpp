#include "core/compute/Random.h"
#include "core/io/text/NumberTable.h"
#include "tests/support/Program.h"
#include "tests/support/Suite.h"
#include "tests/support/Synthetic.h"

namespace voxloom::test::tissues_suite {
namespace {

using namespace track;

constexpr std::array shellValues{0.0, 1000.0, 3000.0};

glm::dvec3 fibreDirection() {
    return glm::normalize(glm::dvec3(0.2, 1, 0.3));
}

/// White matter, grey matter and fluid lie in slabs along x, and then comes one in which all three mix.
glm::dvec3 fractionsAt(glm::dvec3 place) {
    return place.x > 12 ? glm::dvec3(0.5, 0.3, 0.2) : glm::dmat3(1)[static_cast<int>((place.x + 24) / 12)];
}

/// Of each tissue, for the cosine between the gradient and the fibre.
glm::dvec3 signalsAt(double b, double cosine) {
    return {1000 * std::exp(-b * (0.2e-3 + 1.5e-3 * cosine * cosine)), 1300 * std::exp(-b * 0.8e-3),
            2500 * std::exp(-b * 3e-3)};
}

/// Multi-tissue fits and the scan's corrections, on scans whose tissues are known.
class TissuesTest : public Suite {
    Q_OBJECT

    std::string writeTissues(const std::string& name, double noise,
                             const std::function<double(glm::dvec3)>& bias = {}) {
        Gradients gradients(4);
        for (const double b : {1000, 3000}) {
            for (int number = 0; number < 36; ++number) {
                gradients.push_back({hemisphere().axis(10 * number + (b > 2000 ? 5 : 0)), b});
            }
        }
        Volume volume = Volume::zeros(grid_, static_cast<int>(gradients.size()));
        for (std::size_t index = 0; index < volume.stored<float>().size(); ++index) {
            const glm::dvec3 place = grid_.toWorld(grid_.voxelAt(index % grid_.voxelCount()));
            const Gradient& gradient = gradients[index / grid_.voxelCount()];
            const glm::dvec4 uniform = Rng(1, index).uniform(0, 0);
            volume.stored<float>()[index] = static_cast<float>(
                (bias ? bias(place) : 1) *
                    glm::dot(fractionsAt(place),
                             signalsAt(gradient.b, glm::dot(gradient.direction, fibreDirection()))) +
                noise * std::sqrt(-2 * std::log(1 - uniform.x)) * std::cos(2 * std::numbers::pi * uniform.y));
        }
        return writeScan(scratch(name), {volume, gradients});
    }

    /// By numerical integration of the true signals.
    Settings writeResponses() {
        Settings settings;
        for (int tissue = 0; tissue < 3; ++tissue) {
            std::string text = "# Shells: 0,1000,3000\n";
            for (const double b : shellValues) {
                for (int order = 0; order <= (tissue == 0 ? 10 : 0); order += 2) {
                    double sum = 0;
                    for (int step = 0; step < 2000; ++step) {
                        const double cosine = (step + 0.5) / 2000;
                        sum += signalsAt(b, cosine)[tissue] * std::legendre(order, cosine) / 2000;
                    }
                    text += std::to_string(sum * std::sqrt(4 * std::numbers::pi * (2 * order + 1))) + " ";
                }
                text += "\n";
            }
            const std::string name = std::array{"wm", "gm", "csf"}.at(tissue);
            io::writeText(scratch(name + ".txt"), text);
            settings.push_back("response-" + name + "=" + scratch(name + ".txt").string());
        }
        return settings;
    }

    [[nodiscard]] Source sourceOf(const std::string& file, const Settings& settings = {}) const {
        return Engine::source(file, Settings{"mask=" + scratch("all.nii").string()} + settings);
    }
    [[nodiscard]] std::size_t voxelInSlab(int slab) const { return grid_.indexOf({6 * slab + 3, 6, 4}); }

    Grid grid_ = centredGrid({24, 12, 8}, glm::dvec3(2));
    std::string clean_;

private slots:
    void initTestCase() {
        writeImage(scratch("all.nii"), grid_, 1, [](glm::dvec3 /*place*/, int /*frame*/) { return 1; });
        clean_ = writeTissues("clean.nii", 0);
    }

    void knownResponsesGiveTheTrueFractions() {
        const auto rod = writeImage(scratch("rod.nii"), grid_, 1, [](glm::dvec3 place, int /*frame*/) {
            return std::abs(place.y) < 2 && std::abs(place.z) < 2 ? 1 : 0;
        });
        for (const std::string method : {"msmt", "sharp-msmt"}) {
            const auto source = sourceOf(clean_, writeResponses() + Settings{"deconvolution=" + method, "mask=" + rod});
            const auto odfs = engine().stages().odfs(source, OdfKind::Csd);
            for (int slab = 0; slab < 4; ++slab) {
                const glm::dvec3 expected = fractionsAt(grid_.toWorld(grid_.voxelAt(voxelInSlab(slab))));
                for (int tissue = 0; tissue < 3; ++tissue) {
                    // No FOD of order 8 that is nowhere negative is as sharp as one fibre, so that takes a little more.
                    VERIFY_NEAR(odfs->maps.at(std::array{"wm", "gm", "csf"}.at(tissue))->at(voxelInSlab(slab)) *
                                    std::sqrt(4 * std::numbers::pi),
                                expected[tissue], expected[0] > 0 ? 0.12 : 0.005);
                }
            }
            const auto item = engine().stages().model(source)->support.itemAt({-18, 0, 0}).value();
            QCOMPARE_LT(angleBetween(engine().stages().shapes(source, OdfKind::Csd)->peaks[item][0].direction,
                                     fibreDirection()),
                        1);
        }
    }

    void estimatedResponsesAreTheTissuesSignals() {
        const auto odfs = engine().stages().odfs(sourceOf(writeTissues("faint.nii", 5)), OdfKind::Csd);
        for (std::size_t shell = 0; shell < shellValues.size(); ++shell) {
            const glm::dvec3 expected = signalsAt(shellValues.at(shell), 0) * std::sqrt(4 * std::numbers::pi);
            VERIFY_NEAR(odfs->responses.grey.at(shell)[0], expected[1], 15);
            VERIFY_NEAR(odfs->responses.fluid.at(shell)[0], expected[2], 15);
        }
        VERIFY_NEAR(odfs->responses.white.at(0)[0] / std::sqrt(4 * std::numbers::pi), 1000, 10);
        for (const auto& [slab, tissue] : {std::pair{0, Tissue::White}, {1, Tissue::Cortex}, {2, Tissue::Fluid}}) {
            QCOMPARE_GT(odfs->maps.at("5tt")->at(voxelInSlab(slab), static_cast<int>(tissue)), 0.9);
            QCOMPARE(odfs->outsideFluid->at(voxelInSlab(slab)), slab < 2 ? 1.0 : 0.0);
        }
    }

    void noiseGivesFluidNoPeaksToFollow() {
        const Source source = sourceOf(writeTissues("fluid.nii", 40));
        const auto model = engine().stages().model(source);
        const auto shapes = engine().stages().shapes(source, OdfKind::Csd, {});
        glm::dvec4 withPeak(0);
        for (std::size_t item = 0; item < model->support.size(); ++item) {
            const auto slab = static_cast<int>((model->support.position(item).x + 24) / 12);
            withPeak[slab] += shapes->peaks[item][0].amplitude > 0.1F ? 1 : 0;
        }
        QCOMPARE_GT(withPeak[0], 100);
        QCOMPARE_LT(withPeak[2], 0.02 * withPeak[0]);
    }

    void oneShellSeparatesTwoTissues() {
        const auto odfs = engine().stages().odfs(sourceOf(clean_, {"shells=3000"}), OdfKind::Csd);
        QVERIFY(odfs->responses.grey.empty());
        VERIFY_NEAR(odfs->maps.at("csf")->at(voxelInSlab(2)) * std::sqrt(4 * std::numbers::pi), 1, 0.01);
        const auto refusal = refusalOf([&] {
            std::ignore =
                engine().stages().odfs(sourceOf(clean_, writeResponses() + Settings{"shells=3000"}), OdfKind::Csd);
        });
        VERIFY_MENTIONS(refusal, "cannot separate three tissues");
    }

    void theTensorTakesTheShellsAtWhichItHolds() {
        const auto shellsOf = [&](const Settings& settings) {
            return engine().stages().model(sourceOf(clean_, settings))->tensorShells.text();
        };
        QCOMPARE(shellsOf({}), "b=0 (4), b=1000 (36)");
        QCOMPARE(shellsOf({"tensor-up-to=10"}), "b=0 (4), b=1000 (36)");
        QCOMPARE(shellsOf({"shells=1000,3000"}), "b=0 (4), b=1000 (36), b=3000 (36)");
        const auto model = engine().stages().model(sourceOf(clean_));
        VERIFY_NEAR(model->maps.at("ad")->at(voxelInSlab(0)), 1.7e-3, 1e-6);
        VERIFY_NEAR(model->maps.at("rd")->at(voxelInSlab(0)), 0.2e-3, 1e-6);
        VERIFY_NEAR(model->maps.at("ad")->at(voxelInSlab(1)), 0.8e-3, 1e-6);
    }

    void denoisingFindsTheNoiseAndRemovesMostOfIt() {
        const auto model = engine().stages().model(sourceOf(writeTissues("noisy.nii", 30), {"denoise=true"}));
        VERIFY_NEAR(quantileOf(model->maps.at("noise")->frame(), 0.5), 30, 1);
        const auto truth = engine().stages().images().volume(clean_)->stored<float>();
        double squares = 0;
        for (std::size_t index = 0; index < truth.size(); ++index) {
            squares += std::pow(model->scan->volume->stored<float>()[index] - truth[index], 2);
        }
        QCOMPARE_LT(std::sqrt(squares / static_cast<double>(truth.size())), 30 / 3);
    }

    void denoisingLeavesACleanScanAsItIs() {
        const auto after = engine().stages().model(sourceOf(clean_, {"denoise=true"}))->scan->volume->stored<float>();
        QVERIFY(std::ranges::equal(after, engine().stages().images().volume(clean_)->stored<float>(),
                                   [](float one, float other) { return std::abs(one - other) < 0.5F; }));
    }

    void theBiasIsToldFromTheTissues() {
        const auto bias = [](glm::dvec3 place) { return std::exp(0.02 * place.y - 0.002 * place.z * place.z); };
        const auto field = engine()
                               .stages()
                               .model(sourceOf(writeTissues("biased.nii", 3, bias), {"correct-bias=true"}))
                               ->maps.at("bias");
        std::vector<double> ratios;
        ratios.reserve(grid_.voxelCount());
        for (std::size_t voxel = 0; voxel < grid_.voxelCount(); ++voxel) {
            ratios.push_back(field->at(voxel) / bias(grid_.toWorld(grid_.voxelAt(voxel))));
        }
        QCOMPARE_LT(std::ranges::max(ratios) / std::ranges::min(ratios), 1.06);
    }

    void aPaintedMaskIsWhatIsFitted() {
        const auto model = engine().stages().model(sourceOf(clean_, {"dabs=1,1,1,2.1,3,0,1,1,1,0,3,1"}));
        QCOMPARE(model->support.size(), grid_.voxelCount() - 6);
    }

    void theCommandWritesEveryMapAndResponsesThatItReadsAgain() {
        const std::vector<std::string> words{"fit", clean_, "--model", "msmt", "--mask", scratch("all.nii"), "-o"};
        QCOMPARE(runVoxloom(words + Settings{scratch("first")}).status, 0);
        Settings again{scratch("second")};
        for (const std::string tissue : {"wm", "gm", "csf"}) {
            again.push_back("--response-" + tissue + "=" + scratch("first/response_" + tissue + ".txt").string());
        }
        QCOMPARE(runVoxloom(words + again).status, 0);
        for (const auto& [map, frames] :
             {std::pair<std::string, int>{"fod", 45}, {"gm", 1}, {"csf", 1}, {"peaks", 9}, {"5tt", 5}}) {
            const auto first = io::readVolume(scratch("first/" + map + ".nii.gz")).volume;
            QCOMPARE(first.frames, frames);
            QVERIFY(first.bytes == io::readVolume(scratch("second/" + map + ".nii.gz")).volume.bytes);
        }
    }

    void labelsBecomeFiveTissues() {
        const auto tissuesOf = [](const std::vector<float>& labels) {
            auto image = std::make_shared<Volume>(Volume::zeros({{std::ssize(labels), 1, 1}}));
            std::ranges::copy(labels, image->stored<float>().begin());
            const auto shares = fiveTissuesOf(image, "labels");
            std::string letters(labels.size(), '-');
            for (std::size_t index = 0; index < 5 * labels.size(); ++index) {
                letters[index % labels.size()] = shares->stored<float>()[index] == 1
                                                     ? std::string("cdwfl")[index / labels.size()]
                                                     : letters[index % labels.size()];
            }
            return letters;
        };
        QCOMPARE(tissuesOf({0, 1, 2, 3}), "-fcw");
        QCOMPARE(tissuesOf({0, 2, 1024, 49, 43, 77, 17, 253}), "-wcdflcw");
        VERIFY_MENTIONS(refusalOf([&] { tissuesOf({101, 102, 103, 2}); }), "is no tissue map");
    }

    void defaultLinesKeepOutOfARealHeadsFluid() {
        const Path file = dataFile("brain60/dwi.nii.gz");
        if (!std::filesystem::exists(file)) {
            QSKIP("The test data is missing.");
        }
        const auto lines = engine().track(file, {"seeds=2000"}).lines;
        const auto diffusivity = engine().stages().model(Engine::source(file))->maps.at("md");
        double wet = 0;
        for (std::size_t line = 0; line < lines.count(); ++line) {
            wet += std::ranges::any_of(lines.line(line),
                                       [&](glm::vec3 point) {
                                           return diffusivity->at(diffusivity->grid.indexOf(
                                                      diffusivity->grid.voxelNear(point))) > 0.002;
                                       })
                       ? 1
                       : 0;
        }
        QCOMPARE_GT(lines.count(), 1400U);
        QCOMPARE_LT(wet / static_cast<double>(lines.count()), 0.2);
    }
};

const bool registered = registerSuite<TissuesTest>("tissues");

} // namespace
} // namespace voxloom::test::tissues_suite

#include "TissuesTest.moc"
