#include "core/track/Phantom.h"
#include "core/track/lines/LineStore.h"
#include "tests/support/Suite.h"
#include "tests/support/Synthetic.h"

#include <random>

namespace voxloom::test::regions_suite {
namespace {

using namespace track;

/// Regions test a line's segments, and not only its points.
class RegionsTest : public Suite {
    Q_OBJECT

    std::vector<std::uint64_t> selected(const Streamlines& lines, const Roi& region) {
        RoiSet regions(*engine().stages().backend().device);
        LineStore store(engine().stages().backend());
        store.assign(lines);
        Access access;
        store.select(regions.select(std::array{region}, {0}, engine().images(), access));
        return store.selectedLines();
    }

private slots:
    void aLongSegmentMeetsWhatItsFinePointsDo() {
        std::mt19937 random(3); // NOLINT(*-msc*, bugprone-random-generator-seed): the same cases every time
        const auto place = [&] { return glm::vec3(glm::dvec3(random(), random(), random()) / 0x1p32 * 40.0 - 20.0); };
        Streamlines lines;
        for (int line = 0; line < 400; ++line) {
            lines.points.insert(lines.points.end(), {place(), place()});
            lines.endLine();
        }
        const auto mask =
            writeImage(scratch("mask.nii"), centredGrid({9, 7, 5}, {2, -3, 4}), 1,
                       [](glm::dvec3 point, int /*frame*/) { return point.x == 2 && point.y >= 0 ? 1 : 0; });
        // The mask's voxels fill the second box.
        for (const auto& [text, shape] : {std::pair<std::string, std::string>{"3,-2,1,5", "3,-2,1,5"},
                                          {"-9,0,-9,9,0.5,9", "-9,0,-9,9,0.5,9"},
                                          {mask, "1,-1.5,-10,3,10.5,10"}}) {
            const RoiView view = engine().stages().region(parseRegion("include", shape), nullptr).view;
            std::vector<std::uint64_t> expected;
            for (std::size_t line = 0; line < lines.count(); ++line) {
                bool meets = false;
                for (int step = 0; step <= 20'000 && !meets; ++step) {
                    meets = view.contains(
                        glm::mix(lines.line(line)[0], lines.line(line)[1], static_cast<float>(step) / 20'000));
                }
                expected.insert(expected.end(), meets ? 1 : 0, line);
            }
            QCOMPARE_GT(expected.size(), 20U);
            QCOMPARE(selected(lines, engine().stages().region(parseRegion("include", text), nullptr)), expected);
        }
    }

    void trackingTakesBothHalvesOfALineInTheirOrder() {
        const Settings settings{"algorithm=tensor", "seeds=300", "step=3"};
        const auto all = engine().track(phantomPath, settings).lines;
        for (const std::string box : {"7,-99,-99,7.01,99,99", "-2,-2,-99,2,2,99"}) {
            const auto crossing = selected(all, engine().stages().region(parseRegion("include", box), nullptr));
            QCOMPARE_GT(crossing.size(), 0U);
            QVERIFY(engine().track(phantomPath, settings + Settings{"include=" + box}).lines.points ==
                    all.subset(crossing).points);
        }
    }
};

const bool registered = registerSuite<RegionsTest>("regions");

} // namespace
} // namespace voxloom::test::regions_suite

#include "RegionsTest.moc"
