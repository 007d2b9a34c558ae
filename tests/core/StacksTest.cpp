#include "core/io/image/VolumeFile.h"
#include "core/io/network/Placing.h"
#include "tests/support/Suite.h"
#include "tests/support/Tracing.h"

namespace voxloom::test::stacks_suite {
namespace {

Path tubesFile(const std::string& name) {
    return dataFile("../tubes/" + name);
}

/// Real neurites and vessels, against their references.
class StacksTest : public Suite {
    Q_OBJECT

public:
    StacksTest() { dataFolder = "../tubes"; }

private slots:
    void aClickOnEachRootGivesItsAxon() {
        double score = 0;
        for (const std::string name : {"OP_1", "OP_2", "OP_4", "OP_5", "OP_7"}) {
            const auto volume = io::readVolume(tubesFile(name + ".tif")).volume;
            const auto file = io::readSwc(tubesFile(name + ".swc"));
            QCOMPARE(likelyCoordinates(file, &volume), "voxels");
            auto network =
                traceOn(engine(), volume, {volume.grid.toWorld(file.network.nodes.front().position)}).network;
            network.transform(volume.grid.worldToVoxel(), 1);
            QCOMPARE(network.pieces().size(), 1U);
            VERIFY_NEAR(network.length() / file.network.length(), 1.0, 0.25);
            score += 2 / (1 / shareNear(network, file.network, 4) + 1 / shareNear(file.network, network, 4)) / 5;
        }
        QCOMPARE_GE(score, 0.88);
    }

    void theAortaFollowsItsCentreline() {
        const auto volume = io::readVolume(tubesFile("aorta.mha")).volume;
        const auto file = io::readSwc(tubesFile("aorta.swc"));
        QCOMPARE(likelyCoordinates(file, &volume), "lps");
        const auto reference = placed(file, "lps", volume.grid);
        QCOMPARE_GT(shareNear(reference, traceOn(engine(), volume, {reference.nodes.front().position}).network, 2),
                    0.75);
    }

    void theLightSheetTraceStaysInItsMask() {
        const auto mask = io::readVolume(tubesFile("lightsheet_mask.tif")).volume;
        const auto nodes = traceOn(engine(), io::readVolume(tubesFile("lightsheet.tif")).volume).network.nodes;
        const auto inside = std::ranges::count_if(nodes, [&](const Node& node) {
            return mask.at(mask.grid.indexOf(glm::clamp(mask.grid.voxelNear(node.position), 0, 99))) > 0;
        });
        QCOMPARE_GT(inside, std::max<std::ptrdiff_t>(std::ssize(nodes) * 9 / 10, 500));
    }
};

const bool registered = registerSuite<StacksTest>("stacks");

} // namespace
} // namespace voxloom::test::stacks_suite

#include "StacksTest.moc"
