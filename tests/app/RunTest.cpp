#include "core/io/network/Swc.h"
#include "core/io/streamlines/StreamlineFile.h"
#include "core/project/Project.h"
#include "tests/support/Program.h"
#include "tests/support/Suite.h"
#include "tests/support/engine/Layers.h"
#include "tests/support/engine/Segmenting.h"

namespace voxloom::test::run_suite {
namespace {

/// What `run` writes, and when it does so again.
class RunTest : public Suite {
    Q_OBJECT

    [[nodiscard]] Path here(const std::string& name) const { return scratch(QTest::currentTestFunction()) / name; }
    [[nodiscard]] Finished shell(const std::string& line) const { return runInShell(line, here("")); }
    [[nodiscard]] Finished run(const std::string& more = "") const {
        return shell("voxloom run work.voxloom -o out" + more);
    }
    [[nodiscard]] Volume volumeIn(const std::string& name) const { return io::readVolume(here(name)).volume; }

    void writeHills(const std::string& name, int hills, const std::string& unit = "mm") const {
        auto volume = volumeOf(
            {10 * hills, 9, 9},
            [](glm::ivec3 voxel) {
                return 100 - std::abs(voxel.x % 10 - 5) - std::abs(voxel.y - 4) - std::abs(voxel.z - 4);
            },
            DataType::UInt8);
        volume.grid.unit = unit;
        std::filesystem::create_directories(here(name).parent_path());
        io::writeVolume(here(name), volume);
    }

    void saveSegments(const std::string& input, const Settings& settings = {},
                      const std::string& name = "work.voxloom") const {
        Scene scene;
        addChild(scene, "segment", addFile(scene, "image", here(input)), settings);
        writeProject(here(name), {scene});
    }

    void verifyRunsAgainAfter(const std::string& change) const {
        QCOMPARE(run().status, 0);
        VERIFY_MENTIONS(run().errors, "finished already");
        QCOMPARE(shell(change).status, 0);
        const auto again = run();
        QVERIFY2(again.status == 0 && !again.errors.contains("finished already"),
                 qPrintable(change.c_str() + again.errors));
    }

private slots:
    void init() { std::filesystem::create_directories(here("")); }

    void aChangeOfGradientsIsNoticed() {
        QCOMPARE(shell("voxloom convert demo:track -o dwi.nii && mv dwi.bval bvals && mv dwi.bvec bvecs").status, 0);
        Scene scene;
        addChild(scene, "track", addFile(scene, "fit", here("dwi.nii")), {"algorithm=tensor", "seeds=20"});
        writeProject(here("work.voxloom"), {scene});
        verifyRunsAgainAfter("echo >>bvecs");
        QCOMPARE(shell("for n in 1 2 3; do sed -n ${n}p bvecs | xargs -n1 >c$n; done; xargs -n1 <bvals | paste c1 c2 "
                       "c3 - >dwi.b && rm bvals bvecs")
                     .status,
                 0);
        verifyRunsAgainAfter("echo >>dwi.b");
    }

    void aChangeOfDetachedDataOrOfALargeFilesMiddleIsNoticed() {
        io::writeText(here("a.nhdr"), "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 512 512 400\nspacings: 1 1 "
                                      "1\nencoding: raw\ndata file: a.raw\n");
        QCOMPARE(shell("truncate -s 100M a.raw").status, 0);
        Scene scene;
        addChild(scene, "crop", addFile(scene, "image", here("a.nhdr")), {"box=0:8,0:8,201:202"});
        writeProject(here("work.voxloom"), {scene});
        verifyRunsAgainAfter("printf A | dd of=a.raw bs=1 seek=$((512 * 512 * 201)) conv=notrunc");
        QCOMPARE(volumeIn("out/crop.nii").at(0), 65.0);
    }

    void aFoldersNumberingIsNoticed() {
        std::filesystem::create_directories(here("slices"));
        for (const int slice : {1, 2, 3}) {
            io::writeVolume(here("slices/" + std::to_string(slice) + ".tif"),
                            volumeOf({4, 4, 1}, [&](glm::ivec3 /*voxel*/) { return slice; }));
        }
        Scene scene;
        addChild(scene, "crop", addFile(scene, "image", here("slices")));
        writeProject(here("work.voxloom"), {scene});
        verifyRunsAgainAfter("mv slices/1.tif slices/4.tif");
        QCOMPARE(volumeIn("out/crop.nii").at(0), 2.0);
    }

    void anEmptyResultIsMadeAgain() {
        writeHills("a.nii", 2);
        saveSegments("a.nii");
        verifyRunsAgainAfter(": >out/segment.nii.gz");
        QCOMPARE(statisticsOf(volumeIn("out/segment.nii.gz")).max, 2.0);
    }

    void anEditedTableAndAnotherProjectsResultsAreKept() {
        writeHills("a.nii", 2);
        saveSegments("a.nii");
        saveSegments("a.nii", {"connectivity=6"}, "other.voxloom");
        QCOMPARE(run().status, 0);
        VERIFY_MENTIONS(shell("voxloom run other.voxloom -o out").errors, "another project");
        QCOMPARE(shell("echo remark >>out/segment.csv").status, 0);
        VERIFY_MENTIONS(run(" --set connectivity=18").errors, "segment.csv has been changed");
        VERIFY_MENTIONS(contentsOf(here("out/segment.csv")).c_str(), "remark");
    }

    void anotherSubjectGetsItsOwnMaskOrAQuestion() {
        for (const std::string subject : {"01", "02", "03"}) {
            writeHills("sub-" + subject + "/image.nii", 3);
        }
        const auto upTo = [](int end) {
            return volumeOf({30, 9, 9}, [&](glm::ivec3 voxel) { return voxel.x < end ? 1 : 0; });
        };
        io::writeVolume(here("sub-01/mask.nii"), upTo(10));
        io::writeVolume(here("sub-02/mask.nii"), upTo(20));
        saveSegments("sub-01/image.nii", {"mask=" + here("sub-01/mask.nii").string()});
        VERIFY_MENTIONS(run(" --set input=sub-02/image.nii").errors, "sub-02/mask.nii is taken");
        QCOMPARE(statisticsOf(volumeIn("out/segment.nii.gz")).max, 2.0);
        const auto asked = run(" --set input=sub-03/image.nii");
        QCOMPARE(asked.status, 2);
        VERIFY_MENTIONS(asked.errors, "segment.mask=FILE");
    }

    void labelsKeepTheirUnit() {
        for (const auto& [unit, result] :
             {std::pair{"Å", "out/segment.mrc"}, {"nm", "out/segment.nrrd"}, {"µm", "out/segment.nii.gz"}}) {
            writeHills("a.nrrd", 2, unit);
            saveSegments("a.nrrd");
            QCOMPARE(run().status, 0);
            QCOMPARE(volumeIn(result).grid.unit, unit);
            VERIFY_NEAR(volumeIn(result).grid.spacing().x, 1.0, 1e-6);
        }
    }

    void aFilesNetworkTakesABetweenEdit() {
        io::writeVolume(here("tube.nii"), volumeOf({50, 13, 13}, [](glm::ivec3 voxel) {
                            return 200 * std::exp(-(std::pow(voxel.y - 6, 2) + std::pow(voxel.z - 6, 2)) / 6);
                        }));
        io::writeText(here("cell.swc"), "1 0 5 6 6 2 -1\n2 0 15 6 6 2 1\n");
        Scene scene;
        const LayerId image = addFile(scene, "image", here("tube.nii"));
        scene.at(addChild(scene, "network", image, {"edits=between 15,6,6,40,6,6"})).file = here("cell.swc");
        writeProject(here("work.voxloom"), {scene});
        const auto finished = run();
        QVERIFY2(finished.status == 0, qPrintable(finished.errors));
        const auto nodes = io::readSwc(here("out/network.swc")).network.nodes;
        VERIFY_NEAR(std::ranges::max(nodes, {}, [](const Node& node) { return node.position.x; }).position.x, 40.0,
                    1.5);
    }

    void aTractogramIsFilteredByItsScansMaskAndMeasuredOnItsMaps() {
        QCOMPARE(shell("voxloom track demo:track --algorithm tensor --seeds 50 -o lines.tck").status, 0);
        auto lines = io::readStreamlines(here("lines.tck"));
        const auto inside = lines.count();
        lines.points.insert(lines.points.end(), {{900, 0, 0}, {901, 0, 0}});
        lines.endLine();
        io::writeStreamlines(here("lines.tck"), lines, {});
        Scene scene;
        addFile(scene, "fit", "demo:track");
        addChild(scene, "region", addFile(scene, "dissect", here("lines.tck")), {"shape=image", "image=mask"});
        writeProject(here("work.voxloom"), {scene});
        const auto finished = run();
        QVERIFY2(finished.status == 0, qPrintable(finished.errors));
        QCOMPARE(io::readStreamlines(here("out/dissect.trx")).count(), inside);
        QVERIFY(QString(contentsOf(here("out/dissect.csv")).c_str()).contains("fa", Qt::CaseInsensitive));
        QVERIFY(std::filesystem::exists(here("out/dissect.profile.csv")));
    }
};

const bool registered = registerSuite<RunTest>("run");

} // namespace
} // namespace voxloom::test::run_suite

#include "RunTest.moc"
