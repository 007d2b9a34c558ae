#include "core/compute/ImageKernels.h"
#include "core/track/Phantom.h"
#include "tests/support/Suite.h"
#include "tests/support/Synthetic.h"

#include <random>

namespace voxloom::test::parity_suite {
namespace {

using namespace track;

/// The kernels against the CPU, which runs the same maths in another order of summation.
class ParityTest : public Suite {
    Q_OBJECT

    Engine cpu_{false};

private slots:
    void fitsAgree() {
        const auto source = Engine::source(phantomPath);
        const auto expected = cpu_.stages().model(source);
        const auto actual = engine().stages().model(source);
        QCOMPARE(actual->tensors.size(), expected->tensors.size());
        const auto expectedShapes = cpu_.stages().shapes(source, OdfKind::Csd);
        const auto actualShapes = engine().stages().shapes(source, OdfKind::Csd);
        for (std::size_t item = 0; item < expected->tensors.size(); ++item) {
            VERIFY_NEAR(actual->tensors[item].fractionalAnisotropy(), expected->tensors[item].fractionalAnisotropy(),
                        1e-4);
            VERIFY_NEAR(actualShapes->fods[item].largest(), expectedShapes->fods[item].largest(), 5e-3);
        }
    }

    /// It launches every kernel, on few enough voxels for the sanitizer's slowest tools.
    void aSmallJobAgrees() {
        const auto mask =
            writeImage(scratch("bar.nii"), centredGrid({13, 3, 3}, {2, 2, 2}), 1, [](glm::dvec3, int) { return 1; });
        for (const std::string algorithm : {"tensor", "det", "prob", "ptt", "csa-boot", "opdt-boot", "ifod2"}) {
            const Settings settings{"algorithm=" + algorithm, "seeds=24",
                                    "every-peak=true",        "step=2",
                                    "min-length=4",           "mask=" + mask,
                                    "include=8,0,0,4",        algorithm == "det" ? "denoise=true" : "denoise=false"};
            const auto actual = engine().track(phantomPath, settings, 9).lines;
            QVERIFY2(shareInCommon(cpu_.track(phantomPath, settings).lines, actual, 0.05F) > 0.7, algorithm.c_str());
            LineStore store(engine().stages().backend());
            store.assign(actual);
            store.select({});
            QCOMPARE(store.selectedLines().size(), actual.count());
        }
    }

    void aSmallConstrainedJobAgrees() {
        const Grid bar = centredGrid({9, 2, 2}, {2, 2, 2});
        const auto mask = writeImage(scratch("short.nii"), bar, 1, [](glm::dvec3, int) { return 1; });
        const auto cortex = writeImage(scratch("ends.nii"), bar, 1,
                                       [](glm::dvec3 place, int) { return std::abs(place.x) < 5 ? 0 : 1; });
        for (const std::string algorithm : {"tensor", "det", "prob", "ptt", "csa-boot", "opdt-boot", "ifod2"}) {
            const Settings settings{"algorithm=" + algorithm, "seeds=24",     "every-peak=true", "step=1",
                                    "min-length=2",           "mask=" + mask, "act=" + cortex,   "backtrack=true"};
            const auto expected = cpu_.track(phantomPath, settings).lines;
            QVERIFY2(expected.count() > 0, algorithm.c_str());
            QVERIFY2(shareInCommon(expected, engine().track(phantomPath, settings).lines, 0.05F) > 0.7,
                     algorithm.c_str());
        }
    }

    void largeCopiesKeepEveryByte() {
        const Backend& backend = engine().stages().backend();
        auto volume = Volume::zeros({{333, 257, 411}}, 1, DataType::UInt16);
        std::ranges::generate(volume.stored<std::uint16_t>(), std::minstd_rand(1));
        const auto image = backend.device->makeImage(volume);
        const auto values = volume.frame();
        QVERIFY(backend.images->copyToHost(image->view(), {.shape = volume.grid.shape}) == values);
        QVERIFY(DeviceArray<float>(*backend.device, values).toHost() == values);
    }

    void linesAgree() {
        for (const std::string algorithm : {"tensor", "det", "prob", "ptt", "csa-boot", "opdt-boot"}) {
            const Settings settings{"algorithm=" + algorithm, "seeds=3000", "every-peak=true", "stop-threshold=0.08",
                                    "exclude=0,25,0,3"};
            const auto expected = cpu_.track(phantomPath, settings);
            const auto actual = engine().track(phantomPath, settings);
            const double share = shareInCommon(expected.lines, actual.lines, 0.05F);
            qInfo("%s: %.3f of %zu lines are the same", algorithm.c_str(), share, expected.lines.count());
            // One draw that rounds the other way sends the rest of a random line elsewhere.
            QCOMPARE_GT(share, 0.95);
            VERIFY_NEAR(static_cast<double>(actual.tally.points) / static_cast<double>(expected.tally.points), 1, 0.03);
            QCOMPARE(actual.tally.seeds, expected.tally.seeds);
        }
    }
};

const bool registered = registerSuite<ParityTest>("parity");

} // namespace
} // namespace voxloom::test::parity_suite

#include "ParityTest.moc"
