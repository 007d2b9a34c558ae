#include "core/io/Remote.h"
#include "core/image/Images.h"
#include "core/project/Project.h"
#include "tests/support/Program.h"
#include "tests/support/Server.h"
#include "tests/support/Suite.h"
#include "tests/support/engine/Layers.h"
#include "tests/support/engine/Segmenting.h"

namespace voxloom::test::remote_suite {
namespace {

using Fault = Server::Fault;

/// Images at an address, on a server of the test's own.
class RemoteTest : public Suite {
    Q_OBJECT

    Volume noise_;
    std::unique_ptr<Server> server_;

    [[nodiscard]] Volume read(const Settings& settings = {}) const {
        return readImage(server_->addressOf("noise.zarr"), parametersOf(fileParameters(), settings)).volume;
    }
    static Server::Faults inVoxels(Fault fault, int times) {
        return [=](const std::string& path, int earlier) {
            return path.find("/c/") != std::string::npos && earlier < times ? fault : Fault::None;
        };
    }

private slots:
    void initTestCase() {
        server_ = std::make_unique<Server>(scratch(""));
        // No shard is written for the zeros.
        noise_ = volumeOf(
            {600, 140, 150},
            [](glm::ivec3 voxel) {
                return voxel.z >= 128 ? 0 : (voxel.x * 7919U + voxel.y) * (voxel.z * 104729U + 1) % 65521;
            },
            DataType::UInt16);
        io::writeVolume(scratch("noise.zarr"), noise_);
    }
    void cleanupTestCase() { server_.reset(); }
    void init() {
        server_->misbehave();
        io::forgetReplies();
    }

    void aStoreReadsAsOnDiskAndAPartCostsLess() {
        QVERIFY(read().bytes == noise_.bytes);
        const std::int64_t whole = server_->bytesSent.exchange(0);
        const Settings part{"within=10:40,10:40,10:40"};
        QVERIFY(read(part).bytes ==
                readImage(scratch("noise.zarr"), parametersOf(fileParameters(), part)).volume.bytes);
        QCOMPARE_LT(server_->bytesSent.load(), whole / 8);
        QCOMPARE(read({"level=1"}).grid.shape, glm::ivec3(300, 70, 75));
    }

    void delaysErrorsAndCutRepliesAreRetried() {
        for (const Fault fault : {Fault::Busy, Fault::Cut, Fault::IgnoresRanges}) {
            init();
            server_->misbehave(
                [=](const std::string& /*path*/, int earlier) { return earlier < 1 ? fault : Fault::None; }, 5);
            QVERIFY(read({"level=2"}).bytes ==
                    readImage(scratch("noise.zarr"), parametersOf(fileParameters(), {"level=2"})).volume.bytes);
        }
    }

    void whatKeepsFailingIsNamedAndNeverZeros() {
        for (const auto& [fault, cause] : {std::pair{Fault::Busy, "answers 503, in 5 tries"},
                                           {Fault::Cut, "in 5 tries"},
                                           {Fault::Forbidden, "answers 403"}}) {
            server_->misbehave(inVoxels(fault, 1000));
            const auto finished = runVoxloom({"filter", server_->addressOf("noise.zarr"), "--level", "2", "-o",
                                              scratch("never.nii"), "--device", "cpu"});
            QCOMPARE(finished.status, 2);
            VERIFY_MENTIONS(finished.errors, server_->addressOf("noise.zarr/2/c/").c_str());
            VERIFY_MENTIONS(finished.errors, cause);
            QVERIFY(!std::filesystem::exists(scratch("never.nii")));
        }
        VERIFY_MENTIONS(refusalOf([&] { std::ignore = io::readVolume(server_->addressOf("other.zarr")); }),
                        "other.zarr");
    }

    void aSlowReadCanBeCancelled() {
        server_->misbehave({}, 200'000);
        QVERIFY_THROWS_EXCEPTION(
            Cancelled, std::ignore = io::readVolume(server_->addressOf("noise.zarr"), [&](std::string_view, double) {
                           if (server_->requests > 0) {
                               throw Cancelled{};
                           }
                       }));
    }

    void aBucketIsFoundByItsEndpointAndComputedByBlocks() {
        const auto finished = runInShell("AWS_ENDPOINT_URL=" + server_->addressOf("") +
                                             " voxloom convert s3://noise.zarr -o copy.zarr --memory 16M",
                                         scratch(""));
        QVERIFY2(finished.status == 0, qPrintable(finished.errors));
        QVERIFY(io::readVolume(scratch("copy.zarr")).volume.bytes == noise_.bytes);
    }

    void imarisFilesAreReadByRanges() {
        const Path folder = dataFile("../microscopes/generated");
        if (!std::filesystem::exists(folder)) {
            QSKIP("The test data is missing.");
        }
        const Server imaris(folder);
        for (const auto& entry : std::filesystem::directory_iterator(folder)) {
            if (entry.path().extension() == ".ims") {
                const Volume there = io::readVolume(imaris.addressOf(entry.path().filename())).volume;
                const Volume here = io::readVolume(entry.path()).volume;
                QVERIFY(there.bytes == here.bytes && there.grid == here.grid);
            }
        }
        QCOMPARE_GT(imaris.requests.load(), 4);
    }

    void aProjectContactsNobodyUnasked() {
        Project project;
        addChild(project.scene, "filter",
                 addFile(project.scene, "image", server_->addressOf("noise.zarr"), {"level=2"}));
        writeProject(scratch("far.voxloom"), project);
        server_->misbehave();
        const Settings command{"run", scratch("far.voxloom"), "-o", scratch("out"), "--device", "cpu"};
        VERIFY_MENTIONS(runVoxloom(command).errors, "--online");
        QCOMPARE(server_->requests.load(), 0);
        QCOMPARE(runVoxloom(command + Settings{"--online"}).status, 0);
        QCOMPARE_GT(server_->requests.load(), 0);
    }

    void aPasswordIsNeverRecorded() {
        const QString refusal =
            refusalOf([&] { std::ignore = io::readVolume(server_->addressOf("noise.zarr?token=secret")); });
        VERIFY_MENTIONS(refusal, "cannot have a password or a query");
        QVERIFY(!refusal.contains("secret") && server_->requests == 0);
    }
};

const bool registered = registerSuite<RemoteTest>("remote");

} // namespace
} // namespace voxloom::test::remote_suite

#include "RemoteTest.moc"
