#include "core/base/Text.h"
#include "core/io/streamlines/StreamlineFile.h"
#include "core/project/Project.h"
#include "tests/support/Program.h"
#include "tests/support/Suite.h"
#include "tests/support/engine/Segmenting.h"
#include "tests/support/engine/Tomography.h"

namespace voxloom::test::batch_suite {
namespace {

/// Projects replayed on other inputs, and jobs in parts.
class BatchTest : public Suite {
    Q_OBJECT

    [[nodiscard]] Finished shell(const std::string& line) const { return runInShell(line, scratch("")); }
    [[nodiscard]] std::string device() const { return onGpu() ? " --device cuda" : " --device cpu"; }
    [[nodiscard]] Volume volumeIn(const std::string& name) const { return io::readVolume(scratch(name)).volume; }

    void writeHills(const std::string& name, int hills) const {
        const auto height = [&](glm::ivec3 voxel) {
            return 100 - std::abs(voxel.x % 10 - 5) - std::abs(voxel.y - 4) - std::abs(voxel.z - 4);
        };
        io::writeVolume(scratch(name), volumeOf({10 * hills, 9, 9}, height, DataType::UInt8));
    }

private slots:
    void aProjectRunsOnOtherInputsAndSkipsWhatIsFinished() {
        writeHills("two.nii", 2);
        writeHills("-three 'hills'.nii", 3);
        Project project;
        auto volume = makeLayer("image", "Hills");
        volume.file = scratch("two.nii");
        project.scene.add(makeLayer("segment", "-a/b", project.scene.add(volume)));
        writeProject(scratch("work.voxloom"), project);
        const auto run = [&](const std::string& more) {
            return shell("voxloom run work.voxloom -o out" + device() + more);
        };
        const auto regions = [&] { return statisticsOf(volumeIn("out/-a_b.nii.gz")).max; };

        QCOMPARE(run("").status, 0);
        QCOMPARE(regions(), 2.0);
        VERIFY_MENTIONS(run("").errors, "finished already");
        QVERIFY(!run(" --set \"Hills=-three 'hills'.nii\"").errors.contains("finished already"));
        QCOMPARE(regions(), 3.0);
        VERIFY_MENTIONS(shell("zcat out/-a_b.nii.gz | tr -d '\\0'").output, "connectivity: 26");

        writeHills("two.nii", 4);
        VERIFY_MENTIONS(run("").errors, "two.nii has changed");
        QCOMPARE(regions(), 4.0);
        std::filesystem::remove(scratch("out/-a_b.csv"));
        QVERIFY(!run("").errors.contains("finished already") && std::filesystem::exists(scratch("out/-a_b.csv")));
        writeHills("out/-a_b.nii.gz", 1);
        VERIFY_MENTIONS(run(" --set connectivity=6").errors, "changed since it was computed");
        QCOMPARE(regions(), 100.0);
        std::filesystem::remove_all(scratch("out/.voxloom"));
        VERIFY_MENTIONS(run("").errors, "exists already");
        const auto missing = run(" --set input=none.nii");
        VERIFY_MENTIONS(missing.errors, "none.nii is missing");
        QCOMPARE(missing.status, 2);
    }

    void shardsOfSeedsJoinIntoOneRun() {
        const auto track = "voxloom track demo:track --algorithm tensor --seeds 301" + device();
        QCOMPARE(shell(track + " -o all.tck && for k in 1 2 3; do " + track +
                       " --shard $k/3 -o part$k.tck; done && voxloom convert part?.tck -o joined.tck")
                     .status,
                 0);
        const auto all = io::readStreamlines(scratch("all.tck"));
        const auto joined = io::readStreamlines(scratch("joined.tck"));
        QCOMPARE_GT(all.count(), 50U);
        QVERIFY(joined.points == all.points && joined.offsets == all.offsets);
        VERIFY_MENTIONS(shell(track + " --shard 2/3 -o part2.tck --skip-finished").errors, "finished already");
        VERIFY_MENTIONS(shell(track + " --shard 4/3 -o part4.tck").errors, "K from 1 to N");
    }

    void shardsOfSlicesJoinIntoOneRun() {
        const auto job = "voxloom reconstruct demo:reconstruct --center auto --binning 4 --slices 2:22" + device();
        QCOMPARE(
            shell(job + " -o all.nii && for k in 1 2 3; do " + job +
                  " --shard $k/3 -o part$k.nii; done && voxloom convert part3.nii part1.nii part2.nii -o joined.nii")
                .status,
            0);
        QCOMPARE_LT(differenceOf(volumeIn("joined.nii"), volumeIn("all.nii")), 1e-6);
        QVERIFY(volumeIn("joined.nii").grid.matches(volumeIn("all.nii").grid));
        VERIFY_MENTIONS(shell("voxloom convert part1.nii part3.nii -o gap.nii").errors, "part 2 of 3 is missing");
    }

    void aFullDiskOrAKillLeavesTheEarlierFile() {
        const auto job = "voxloom reconstruct demo:reconstruct --force --center auto" + device();
        for (const std::string name : {"kept.nii", "kept.tif", "kept.h5"}) {
            // A limit on a file's size fails a write as a full disk does if its signal is ignored, and else kills in
            // mid-write.
            for (const std::string signal : {"trap '' XFSZ; ", ""}) {
                io::writeText(scratch(name), "earlier");
                const auto finished =
                    shell(join({signal, "ulimit -c 0; ulimit -f 400; ", job, " --binning 2 -o ", name}, ""));
                QVERIFY(finished.status != 0 && (signal.empty() || finished.errors.contains("could not be written")));
                QCOMPARE(contentsOf(scratch(name)), "earlier");
            }
        }
    }
};

const bool registered = registerSuite<BatchTest>("batch");

} // namespace
} // namespace voxloom::test::batch_suite

#include "BatchTest.moc"
