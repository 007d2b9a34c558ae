#include "core/base/Text.h"
#include "core/io/image/VolumeFile.h"
#include "core/io/streamlines/StreamlineFile.h"
#include "core/project/Project.h"
#include "core/track/Phantom.h"
#include "tests/support/Program.h"
#include "tests/support/Suite.h"
#include "tests/support/Synthetic.h"
#include "tests/support/engine/Segmenting.h"

namespace voxloom::test::outputs_suite {
namespace {

namespace fs = std::filesystem;

/// What the commands write, and what they must leave alone.
class OutputsTest : public Suite {
    Q_OBJECT

    Finished run(const std::string& line) { return runInShell(line, scratch("")); }

    void succeed(const std::string& line) {
        const auto finished = run("set -e; " + line);
        QVERIFY2(finished.status == 0, qPrintable(line.c_str() + finished.errors));
    }

    void verifyRefused(const std::string& line, const QString& cause) {
        const auto finished = run(line);
        QVERIFY2(finished.status == 2 && finished.errors.contains(cause), qPrintable(line.c_str() + finished.errors));
    }

    static Project projectOf(const Path& image) {
        Project project;
        project.scene.at(project.scene.add(makeLayer("image", "Image"))).file = image;
        return project;
    }

private slots:
    void initTestCase() {
        writeScan(scratch("dwi.nii"), track::makePhantom());
        io::writeVolume(scratch("image.nii"), volumeOf({12, 10, 8}, [](glm::ivec3 voxel) { return 1 + voxel.x % 6; }));
        succeed("cp image.nii mask.nii; voxloom fit dwi.nii -o maps; voxloom track dwi.nii -o lines.tck --seeds 50");
    }

    void noOutputReplacesAnInputEvenByForce() {
        succeed("ln -s mask.nii link.nii; ln mask.nii hard.nii; echo 1,1,1 >points.csv; mkdir slices; voxloom "
                "reconstruct demo:reconstruct --slices 0:1 -o slices/1.tif;"
                "printf 'NDims = 3\\nDimSize = 2 2 2\\nElementType = MET_UCHAR\\nElementDataFile = data.csv\\n' "
                ">a.mhd; echo 1234567 >data.csv");
        for (const auto& [words, input] :
             {std::pair{"segment image.nii --mask mask.nii -o mask.nii", "mask.nii"},
              {"segment image.nii --mask link.nii -o ./mask.nii", "mask.nii"},
              {"segment image.nii --markers mask.nii -o hard.nii", "mask.nii"},
              {"segment image.nii --markers points.csv -o a.nii --table points.csv", "points.csv"},
              {"segment a.mhd -o a.nii --table data.csv", "data.csv"},
              {"segment slices -o slices/1.tif", "slices/1.tif"},
              {"trace image.nii -o a.swc --tube-mask image.nii", "image.nii"},
              {"convert image.nii -o image.nii", "image.nii"},
              {"convert lines.tck -o lines.tck", "lines.tck"},
              {"dissect lines.tck -o lines.tck", "lines.tck"},
              {"dissect lines.tck --map maps/fa.nii.gz --density maps/fa.nii.gz", "maps/fa.nii.gz"},
              {"dissect lines.tck --include maps/mask.nii.gz:1 --density maps/mask.nii.gz", "maps/mask.nii.gz"},
              {"track dwi.nii -o a.tck --report dwi.bvec", "dwi.bvec"},
              {"fit dwi.nii -o maps --mask maps/fa.nii.gz", "maps/fa.nii.gz"}}) {
            const auto before = contentsOf(scratch(input));
            verifyRefused(std::string("voxloom ") + words + " --force", "no output may replace");
            QVERIFY2(contentsOf(scratch(input)) == before, words);
        }
        verifyRefused("voxloom trace image.nii -o a.swc --mask mask.nii --tube-mask mask.nii --force",
                      "no output may replace");
    }

    void anOverwriteKeepsLinksAndPermissions() {
        succeed("mkdir store; for f in a.nii a.trx b.nii; do echo old >store/$f; chmod 640 store/$f; done;"
                "ln -s store/a.nii soft.nii; ln -s store/a.trx soft.trx; ln store/b.nii twin.nii;"
                "voxloom convert image.nii -o soft.nii --force; voxloom convert lines.tck -o soft.trx --force; voxloom "
                "convert image.nii -o twin.nii --force");
        QVERIFY(fs::is_symlink(scratch("soft.nii")) && fs::is_symlink(scratch("soft.trx")));
        for (const auto* name : {"store/a.nii", "store/a.trx", "store/b.nii"}) {
            QCOMPARE_GT(fs::file_size(scratch(name)), 100U);
            QCOMPARE(fs::status(scratch(name)).permissions(), static_cast<fs::perms>(0640));
        }
        QCOMPARE(jsonOf(run("voxloom dissect lines.tck --report /dev/stdout | cat").output)["command"].toString(),
                 "dissect");
    }

    void anInterruptLeavesNothingBehind() {
        for (const auto& [signal, format] : {std::pair{"INT", "tck"}, {"TERM", "trx"}, {"HUP", "vtp"}}) {
            // A job in the background ignores Ctrl+C, so it is the watcher that goes there.
            const auto finished =
                run(join({"mkdir -p cut; (until [ -n \"$(find cut -size +9k -type f)\" ]; do sleep 0.05; done; kill -",
                          signal, " $$) & exec voxloom track dwi.nii --device cpu --seeds 900000000 -o cut/a.", format},
                         ""));
            QCOMPARE(finished.status, -1);
            QVERIFY2(fs::is_empty(scratch("cut")), signal);
        }
    }

    void fitLeavesTheMaskOfItsMaps() {
        const auto voxelsIn = [&](const char* name) { return statisticsOf(io::readVolume(scratch(name)).volume).sum; };
        writeImage(scratch("half.nii"), track::makePhantom().volume.grid, 1,
                   [](glm::dvec3 place, int /*frame*/) { return place.x > 0 ? 1 : 0; });
        succeed("voxloom fit dwi.nii -o both; voxloom fit dwi.nii -o both --model csa");
        verifyRefused("voxloom fit dwi.nii -o other; rm other/fa* other/?d* other/v1*; voxloom fit dwi.nii -o other "
                      "--mask half.nii",
                      "is not the mask of this fit");
        succeed("voxloom fit dwi.nii -o both --mask half.nii --force");
        QCOMPARE(voxelsIn("both/mask.nii.gz"), voxelsIn("half.nii"));
        succeed("voxloom fit dwi.nii -o both --mask both/mask.nii.gz --force");
    }

    void shardsJoinInTheirOrderInEveryFormat() {
        for (const std::string format : {".tif", ".h5", ".nii.gz", ".mrc"}) {
            const auto make = "voxloom reconstruct demo:reconstruct --binning 4 --slices 0:16 -o ";
            succeed(join({make, "whole", format, "; for k in $(seq 12); do ", make, "part$k", format,
                          " --shard $k/12; done; voxloom convert $(ls -r part*", format, ") -o joined", format},
                         ""));
            QVERIFY2(io::readVolume(scratch("joined" + format)).volume.bytes ==
                         io::readVolume(scratch("whole" + format)).volume.bytes,
                     format.c_str());
        }
        for (const std::string format : {".tck", ".trk", ".trx"}) {
            const auto make = "voxloom track dwi.nii --algorithm tensor --seeds 60 -o ";
            succeed(join({make, "whole", format, "; for k in 1 2 3; do ", make, "part$k", format,
                          " --shard $k/3; done; voxloom convert $(ls -r part?", format, ") -o joined", format},
                         ""));
            const auto joined = io::readStreamlines(scratch("joined" + format));
            QVERIFY2(joined.offsets == io::readStreamlines(scratch("whole" + format)).offsets, format.c_str());
        }
    }

    void aMissingDoubledOrForeignPartIsRefused() {
        succeed(
            "cp part2.tck again.tck; voxloom track dwi.nii --algorithm tensor --seeds 61 --shard 3/3 -o foreign.tck");
        verifyRefused("voxloom convert part1.tck part3.tck -o all.tck", "part 2 of 3 is missing");
        verifyRefused("voxloom convert part?.tif -o all.tif", "part 10 of 12 is missing");
        verifyRefused("voxloom convert part?.tck again.tck -o all.tck", "is part 2 of 3, and so is");
        verifyRefused("voxloom convert part1.tck part2.tck foreign.tck -o all.tck", "foreign.tck is no part");
        verifyRefused("voxloom convert part?.tck lines.tck -o all.tck", "lines.tck is no part");
        succeed("voxloom convert whole.tck lines.tck -o all.tck");
    }

    void slabsKeepTheirTypeAndTheirNumbersOrder() {
        for (int number = 1; number <= 12; ++number) {
            io::writeVolume(scratch("slab" + std::to_string(number) + ".tif"),
                            volumeOf({3, 2, 1}, [&](glm::ivec3 /*voxel*/) { return number; }, DataType::UInt16));
        }
        for (const std::string format : {".tif", ".h5", ".nii", ".mrc"}) {
            succeed("voxloom convert slab*.tif -o stack" + format);
            const auto stack = io::readVolume(scratch("stack" + format)).volume;
            QCOMPARE(stack.type, DataType::UInt16);
            QVERIFY(std::ranges::is_sorted(stack.frame()));
        }
    }

    void skipFinishedComparesSettingsAndInputs() {
        succeed("mkdir own; cp dwi.* own");
        for (const std::string format : {".tck", ".trk", ".trx", ".vtp"}) {
            const auto line = "voxloom track own/dwi.nii --algorithm tensor --skip-finished -o own/a" + format;
            succeed(line + " --seeds 30");
            VERIFY_MENTIONS(run(line + " --seeds 30 --threads 1").errors, "is finished already");
            verifyRefused(line + " --seeds 31", "other settings");
            verifyRefused(line + " --seeds 30 --shard 1/2", "another part");
            verifyRefused("echo >>own/dwi.bvec; " + line + " --seeds 30", "other inputs");
        }
    }

    void aProjectKeepsThePathThroughALink() {
        succeed("mkdir -p disk/raw disk/work study; cp image.nii disk/raw; ln -s ../disk/raw study/data; ln -s "
                "disk/work work");
        writeProject(scratch("study/a.voxloom"), projectOf(scratch("study/data/image.nii")));
        VERIFY_MENTIONS(contentsOf(scratch("study/a.voxloom")).c_str(), "\"data/image.nii\"");
        QCOMPARE(readProject(scratch("study/a.voxloom")).scene.layers.at(0).file, scratch("study/data/image.nii"));
        // A way up out of a linked folder must hold by either of that folder's names.
        writeProject(scratch("work/b.voxloom"), projectOf(scratch("image.nii")));
        for (const auto* name : {"work/b.voxloom", "disk/work/b.voxloom"}) {
            QVERIFY2(problemsOf(readProject(scratch(name))).empty(), name);
        }
    }

    void aProjectKeepsAnyBytesInAName() {
        for (const auto* name : {"caf\xE9 \xB5m.nii", "café %e9 \\u00e9.nii"}) {
            fs::copy_file(scratch("image.nii"), scratch(name));
            writeProject(scratch("bytes.voxloom"), projectOf(scratch(name)));
            const Project project = readProject(scratch("bytes.voxloom"));
            QCOMPARE(project.scene.layers.at(0).file, scratch(name));
            QVERIFY(!project.checksums.at(scratch(name)).empty());
        }
    }

    void handEditsFollowAVoxelSizeThatRunIsGiven() {
        Project project = projectOf(scratch("image.nii"));
        auto segments = makeLayer("segment", "Regions", project.scene.layers.front().id);
        segments.recipe.set("join", Numbers{5, 1, 1, 11, 1, 1}).set("names", "11,1,1=both");
        project.scene.add(segments);
        writeProject(scratch("edited.voxloom"), project);
        succeed("voxloom run edited.voxloom --set spacing=0.25,0.25,3 -o out");
        const auto rows = split(contentsOf(scratch("out/Regions.csv")), "\n");
        QCOMPARE(rows.size(), 2U);
        VERIFY_MENTIONS(rows.back().c_str(), "1,both,960,180,");
    }
};

const bool registered = registerSuite<OutputsTest>("outputs");

} // namespace
} // namespace voxloom::test::outputs_suite

#include "OutputsTest.moc"
