#include "core/base/Text.h"
#include "core/io/image/VolumeFile.h"
#include "core/trace/network/Proofreading.h"
#include "tests/support/Suite.h"
#include "tests/support/engine/Segmenting.h"

namespace voxloom::test::edits_suite {
namespace {

using trace::Edit;

/// Adds a straight tube of radius 1, with a node in every voxel, that begins at the nearest node there is.
void addTube(Network& network, glm::dvec3 from, glm::dvec3 to) {
    const auto spot = network.spotNear(from, 0.1);
    int last = spot ? spot->node : -1;
    const int steps = static_cast<int>(glm::distance(from, to));
    for (int step = spot ? 1 : 0; step <= steps; ++step) {
        const auto node = static_cast<int>(network.nodes.size());
        network.nodes.push_back({.position = glm::mix(from, to, 1.0 * step / steps), .radius = 1});
        if (last >= 0) {
            network.link(last, node);
        }
        last = node;
    }
}

/// A trunk along x from its root, with twigs that end at these points.
Network treeOf(const std::vector<glm::dvec3>& tips) {
    Network network{.roots = {0}};
    addTube(network, {0, 0, 0}, {60, 0, 0});
    for (const auto tip : tips) {
        addTube(network, {tip.x > 60 ? 60 : tip.x, 0, 0}, tip);
    }
    return network;
}

/// Hand edits apply to what they were made on, or else are listed.
class EditsTest : public Suite {
    Q_OBJECT

    static std::vector<Note> apply(Network& network, const std::string& edits) {
        return proofread(network, trace::parseEdits(edits), glm::dvec3(1), {});
    }

    static std::string deletionAt(glm::dvec3 click, const Network& network) {
        return editsText(std::array{anchored(Edit{Edit::Delete, click}, network, 1)});
    }

    /// Four peaks along x, at 1, 3, 5 and 7, with passes that lie 1, 3 and 2 below them.
    Segmenting ridge() {
        return {engine(), volumeOf({9, 1, 1}, [](glm::ivec3 voxel) {
                    return std::array{1, 10, 9, 10, 7, 10, 8, 10, 1}.at(voxel.x) - 0.01 * voxel.x;
                })};
    }

private slots:
    void aDeletionRemovesItsTwig() {
        Network network = treeOf({{30, 12, 0}});
        QVERIFY(apply(network, deletionAt({32, 3, 0}, network)).empty());
        VERIFY_NEAR(network.length(), 60, 1e-9);
    }

    void aDeletionWhoseTwigIsGoneSparesTheTrunk() {
        for (const auto& edits : {deletionAt({30, 1.5, 0}, treeOf({{30, 12, 0}})), std::string("delete 30,4,0")}) {
            Network network = treeOf({});
            VERIFY_MENTIONS(apply(network, edits).at(0).text.c_str(), "is kept, but does not apply");
            VERIFY_NEAR(network.length(), 60, 1e-9);
        }
    }

    void aDeletionDoesNotRunOnIntoTheTrunk() {
        const auto edits = deletionAt({65, 0, 0}, treeOf({{70, 0, 0}, {60, 10, 0}}));
        Network network = treeOf({{70, 0, 0}});
        QCOMPARE(apply(network, edits).size(), 1U);
        VERIFY_NEAR(network.length(), 70, 1e-9);
    }

    void aRepeatedDeletionDoesNotTakeTheNeighbour() {
        Network network = treeOf({{30, 12, 0}});
        QCOMPARE(apply(network, "delete 30,1.8,0; delete 30,1.8,0").size(), 1U);
        VERIFY_NEAR(network.length(), 60, 1e-9);
    }

    void aPartingUndoesItsOwnMergeAtAnyDepth() {
        auto segmenting = ridge();
        for (const auto& [depth, regions] : {std::pair{"0.5", 4U}, {"1.5", 4U}, {"2.5", 3U}, {"9", 2U}}) {
            const auto labels = segmenting.regions({std::string("depth=") + depth, "part=1,0,0,3,0,0"});
            QCOMPARE_NE(labels[1], labels[3]);
            QCOMPARE(std::ranges::max(labels), regions);
        }
    }

    void otsuFollowsTheMaskAsItChanges() {
        const auto image = volumeOf(
            {30, 1, 1}, [](glm::ivec3 voxel) { return std::array{0, 100, 110}.at(voxel.x / 10); }, DataType::UInt8);
        io::writeVolume(scratch("mask.nii"),
                        volumeOf({30, 1, 1}, [](glm::ivec3 voxel) { return voxel.x >= 10 ? 1 : 0; }));
        Segmenting segmenting(engine(), image);
        QCOMPARE(segmenting.run({"threshold=otsu"}).threshold.value(), 0.0);
        QCOMPARE(segmenting.run({"threshold=otsu", "mask=" + scratch("mask.nii").string()}).threshold.value(), 100.0);
        QCOMPARE(segmenting.run({"threshold=otsu"}).threshold.value(), 0.0);
    }

    void editsThatFindNoRegionAreListed() {
        auto segmenting = ridge();
        const auto notes = segmenting
                               .run({"threshold=5", "depth=1.5", "join=0,0,0,5,0,0", "split=7,0,0",
                                     "names=1,0,0=one;3,0,0=two;8,0,0=three"})
                               .notes;
        std::vector<std::string> texts(notes.size());
        std::ranges::transform(notes, texts.begin(), &Note::text);
        QCOMPARE(texts.size(), 4U);
        for (const auto* part : {"split at 7,0,0", "join at 0,0,0 and 5,0,0", "name 'one'", "name 'three'"}) {
            VERIFY_MENTIONS(join(texts, " ").c_str(), part);
        }
    }
};

const bool registered = registerSuite<EditsTest>("edits");

} // namespace
} // namespace voxloom::test::edits_suite

#include "EditsTest.moc"
