#include "core/compute/SpareThread.h"
#include "core/project/Project.h"
#include "core/project/SavedResults.h"
#include "tests/support/Suite.h"
#include "tests/support/Synthetic.h"
#include "tests/support/engine/Layers.h"
#include "tests/support/engine/Segmenting.h"
#include "tests/support/engine/Tomography.h"
#include "tests/support/engine/WatchedStorage.h"

#include <latch>
#include <numeric>
#include <random>

namespace voxloom::test::evaluator_suite {
namespace {

/// Layers that read one another, with no display. The suite also runs under ThreadSanitizer.
class EvaluatorTest : public Suite {
    Q_OBJECT

    /// Balls of radius 4 and value 100, 12 apart along x.
    [[nodiscard]] Path writeBalls(int balls) const {
        io::writeVolume(scratch("balls.nii"), volumeOf({12 * balls, 12, 12}, [](glm::ivec3 voxel) {
                            return glm::length(glm::dvec3(voxel.x % 12, voxel.y, voxel.z) - 6.0) <= 4 ? 100 : 0;
                        }));
        return scratch("balls.nii");
    }

    /// Two tubes along x, 40 long, of which the brighter lies at y = 6.
    [[nodiscard]] Path writeTubes() const {
        io::writeVolume(scratch("tubes.nii"), volumeOf({40, 26, 13}, [](glm::ivec3 voxel) {
                            const auto tube = [&](int y) {
                                return std::exp(-(std::pow(voxel.y - y, 2) + std::pow(voxel.z - 6, 2)) / 6);
                            };
                            return 200 * tube(6) + 100 * tube(19);
                        }));
        return scratch("tubes.nii");
    }

    [[nodiscard]] Path writeFibres() const {
        return writeFod(scratch("fod.nii"), centredGrid({20, 12, 6}, glm::dvec3(2)),
                        [](glm::dvec3 /*place*/) { return std::vector{glm::dvec3(1, 0, 0)}; });
    }

    [[nodiscard]] Path writeProjections() const {
        io::writeVolume(scratch("sinogram.tif"),
                        sinogramOf({{1, {6, 6}, {-9, 0}}, {1, {6, 6}, {9, 0}}}, 48, evenAngles(60, 3), 24));
        return scratch("sinogram.tif");
    }

    static void advanceUntil(Workspace& workspace, const std::function<bool()>& condition) {
        QVERIFY(QTest::qWaitFor([&] { return !workspace.advance(5) && condition(); }, 60'000));
    }

    static std::size_t regionsOf(Workspace& workspace, LayerId layer) {
        return resultOf(workspace, layer).labels->table.rows.size();
    }

    Backend backend_ = hostBackend();
    PlainStorage storage_{backend_.device};
    Settings scan_{"angles=0:177", "center=24", "values=attenuation", "layout=sinograms"};

private slots:
    void init() {
        gate().isOpen = true;
        gate().entries = 0;
    }

    void aThreadIsUsedAgainButNeverByTwoAtOnce() {
        std::array<int, 3> runs{};
        std::latch haveMet(2);
        const auto run = [&](int number) {
            thread_local int count = 0;
            runs.at(number) = ++count;
        };
        {
            const SpareThread first([&] { run(0); });
        }
        {
            const SpareThread second([&] {
                run(1);
                haveMet.arrive_and_wait();
            });
            const SpareThread third([&] {
                run(2);
                haveMet.arrive_and_wait();
            });
        }
        QCOMPARE(runs, (std::array{1, 2, 1}));
    }

    void aReconstructionIsCroppedFilteredAndSegmented() {
        Scene scene;
        const LayerId volume = addFile(scene, "reconstruct", writeProjections(), scan_);
        const LayerId crop = addChild(scene, "crop", volume);
        const LayerId labels = addChild(scene, "segment", addChild(scene, "filter", crop),
                                        {"threshold=0.5", "relief=distance", "depth=2"});
        Workspace workspace(backend_, storage_);
        workspace.replace(scene);
        QCOMPARE(regionsOf(workspace, labels), 2U);
        workspace.edit([&](Scene& edited) { edited.at(crop).recipe.set("box", "24:,:,:"); });
        const auto rows = resultOf(workspace, labels).labels->table.rows;
        QCOMPARE(rows.size(), 1U);
        VERIFY_NEAR(static_cast<double>(rows.front().voxels), std::numbers::pi * 36, 8.0);
        workspace.undo();
        QCOMPARE(regionsOf(workspace, labels), 2U);
    }

    void segmentsMaskATracer() {
        Scene scene;
        const LayerId image = addFile(scene, "image", writeTubes());
        const LayerId wide = addChild(scene, "crop", image, {"box=:,:13,:"});
        const LayerId mask = addChild(scene, "segment", wide, {"threshold=0.01"});
        const LayerId network = addChild(scene, "trace", image, {"whole-volume=true"});
        Workspace workspace(backend_, storage_);
        workspace.replace(scene);
        const auto farthest = [&] {
            const auto nodes = resultOf(workspace, network).network->nodes;
            return std::accumulate(nodes.begin(), nodes.end(), 0.0, [](double most, const Node& node) {
                return std::max<double>(most, node.position.y);
            });
        };
        VERIFY_NEAR(farthest(), 19.0, 2.0);
        workspace.edit([&](Scene& edited) { edited.at(network).recipe.set("mask", referenceTo(mask)); });
        VERIFY_NEAR(farthest(), 6.0, 2.0);
    }

    void segmentsAreARegionOfLines() {
        Scene scene;
        const LayerId lines =
            addChild(scene, "track", addFile(scene, "fit", writeFibres()), {"algorithm=det", "seeds=200"});
        const auto ramp = writeImage(scratch("ramp.nii"), centredGrid({20, 12, 6}, glm::dvec3(2)), 1,
                                     [](glm::dvec3 place, int /*frame*/) { return place.y; });
        const LayerId half = addChild(scene, "segment", addFile(scene, "image", ramp), {"threshold=0"});
        addChild(scene, "region", lines, {"shape=image", "image=" + referenceTo(half)});
        Workspace workspace(backend_, storage_);
        workspace.replace(scene);
        for (const double least : {0.0, 6.0}) {
            workspace.edit([&](Scene& edited) { edited.at(half).recipe.set("threshold", least); });
            const auto points = resultOf(workspace, lines).lines->points;
            QVERIFY(!points.empty());
            VERIFY_NEAR(std::ranges::min(points, {}, [](glm::vec3 point) { return point.y; }).y, least + 0.4, 0.5);
        }
    }

    void onlyWhatAnEditReachesIsComputedAgain() {
        Scene scene;
        const LayerId crop = addChild(scene, "crop", addFile(scene, "image", writeBalls(3)));
        const LayerId held = addHeld(scene, crop);
        const LayerId labels = addChild(scene, "segment", held, {"threshold=50"});
        Workspace workspace(backend_, storage_);
        workspace.replace(scene);
        QCOMPARE(regionsOf(workspace, labels), 3U);
        workspace.edit([&](Scene& edited) {
            edited.at(labels).recipe.set("threshold", 200.0);
            edited.at(held).appearance.set("opacity", 0.5);
            edited.cursor.x += 3;
        });
        QCOMPARE(regionsOf(workspace, labels), 0U);
        QCOMPARE(gate().entries.load(), 1);
        workspace.edit([&](Scene& edited) { edited.at(crop).recipe.set("box", "0:24,:,:"); });
        workspace.settle();
        QCOMPARE(gate().entries.load(), 2);
    }

    void cubesThatWereLeftBeforeTheyWereShownAreFreed() {
        struct SlowStorage : PlainStorage {
            using PlainStorage::PlainStorage;
            bool fillAhead(const VolumePtr& volume) override {
                if (cubes.empty() || cubes.back().lock() != volume) {
                    cubes.push_back(volume);
                }
                return true;
            }
            std::vector<std::weak_ptr<const Volume>> cubes;
        };
        SlowStorage storage(backend_.device);
        Scene scene;
        const LayerId cube = addFile(scene, "image", writeBalls(12), {"around=6,6,6", "side=16"});
        Evaluator evaluator(backend_, storage, 0);
        evaluator.update(scene);
        evaluator.settle();
        for (std::size_t move = 1; move <= 6; ++move) {
            scene.at(cube).recipe.set("around", Numbers{20.0 * static_cast<double>(move), 6, 6});
            evaluator.update(scene);
            const auto isFilling = [&] {
                evaluator.advance(5);
                return storage.cubes.size() == move;
            };
            QVERIFY(QTest::qWaitFor(isFilling, 60'000));
        }
        QCOMPARE_LE(std::ranges::count_if(storage.cubes, [](const auto& volume) { return !volume.expired(); }), 2);
    }

    void otherLayersGoOnBesideAHeldOneWhichCanBeCancelled() {
        Scene scene;
        const LayerId image = addFile(scene, "image", writeBalls(2));
        const LayerId held = addHeld(scene, image);
        const LayerId labels = addChild(scene, "segment", image, {"threshold=50"});
        gate().isOpen = false;
        Workspace workspace(backend_, storage_);
        workspace.replace(scene);
        advanceUntil(workspace, [&] {
            return workspace.status(labels).segments && workspace.activity() && !workspace.status(labels).working;
        });
        QCOMPARE(workspace.activity().value().stage, "Holding");
        workspace.cancel();
        workspace.settle();
        QVERIFY(workspace.status(held).wasCancelled);
        gate().isOpen = true;
        workspace.edit([](Scene& edited) { edited.cursor.x += 1; });
        QCOMPARE(statisticsOf(*resultOf(workspace, held).image).max, 100.0);
    }

    void anExportIsOfTheSceneWhenItWasAskedFor() {
        Scene scene;
        const LayerId labels =
            addChild(scene, "segment", addHeld(scene, addFile(scene, "image", writeBalls(3))), {"threshold=50"});
        gate().isOpen = false;
        Workspace workspace(backend_, storage_);
        workspace.replace(scene);
        advanceUntil(workspace, [] { return gate().entries > 0; });
        HostData exported;
        workspace.whenExact([&] {
            workspace.fetch(labels, Fetch::Data,
                            [&](const HostData& data, const std::exception_ptr& /*failure*/) { exported = data; });
        });
        workspace.edit([&](Scene& edited) { edited.remove(labels); });
        gate().isOpen = true;
        workspace.settle();
        QVERIFY(exported.labels);
        QCOMPARE(exported.labels->table.rows.size(), 3U);
        QVERIFY(workspace.scene().find(labels) == nullptr);
    }

    void aFileThatIsOpenedAgainShowsItsNewVoxels() {
        Workspace workspace(backend_, storage_);
        for (const int balls : {2, 3}) {
            workspace.open({writeBalls(balls)});
            workspace.settle();
            for (const auto& layer : std::vector(workspace.scene().layers)) {
                QCOMPARE(resultOf(workspace, layer.id).image->grid.shape.x, 12 * balls);
            }
        }
        QCOMPARE(workspace.scene().layers.size(), 2U);
    }

    void aCycleOrARemovedInputIsSaidAndCanBeUndone() {
        Scene scene;
        const LayerId image = addFile(scene, "image", writeBalls(2));
        const LayerId labels = addChild(scene, "segment", image, {"threshold=50"});
        const LayerId mask = addChild(scene, "filter", labels, {"method=threshold", "low=2"});
        const LayerId other = addChild(scene, "segment", image, {"mask=" + referenceTo(mask)});
        Workspace workspace(backend_, storage_);
        workspace.replace(scene);
        QCOMPARE(regionsOf(workspace, other), 1U);
        workspace.edit([&](Scene& edited) { edited.at(labels).recipe.set("mask", referenceTo(mask)); });
        VERIFY_MENTIONS(refusalOf([&] { std::ignore = resultOf(workspace, other); }), "is made from it");
        workspace.undo();
        QCOMPARE(regionsOf(workspace, other), 1U);
        workspace.edit([&](Scene& edited) { edited.remove(mask); });
        VERIFY_MENTIONS(refusalOf([&] { std::ignore = resultOf(workspace, other); }), "has been removed");
        workspace.undo();
        QCOMPARE(regionsOf(workspace, other), 1U);
    }

    void handEditedLabelsOutliveAChangeOfTheAlgorithm() {
        Scene scene;
        const LayerId labels =
            addChild(scene, "segment", addFile(scene, "image", writeBalls(3)), {"threshold=50", "join=6,6,6,18,6,6"});
        Workspace workspace(backend_, storage_);
        workspace.replace(scene);
        const Volume edited = *imageFrom(resultOf(workspace, labels));
        gatherResults(workspace, [&](const auto& make) { writeProject(scratch("edited.voxloom"), {make()}); });
        workspace.settle();
        // Another threshold stands for a release that divides the image otherwise.
        io::writeText(scratch("edited.voxloom"), QString(contentsOf(scratch("edited.voxloom")).c_str())
                                                     .replace("\"threshold\": 50", "\"threshold\": -1")
                                                     .toStdString());
        Scene later = readProject(scratch("edited.voxloom")).scene;
        QCOMPARE(later.at(labels).recipe.number("threshold"), -1.0);
        QVERIFY(imageOf(backend_, later, labels).bytes == edited.bytes);
        later.at(labels).recipe.set("threshold", -2.0);
        QVERIFY(imageOf(backend_, later, labels).bytes != edited.bytes);
    }

    void anyEditsAtAnyPaceEndAsAFreshRunDoes_data() {
        QTest::addColumn<bool>("isShared");
        QTest::newRow("own memory") << false;
        QTest::newRow("memory that is drawn") << true;
    }

    void anyEditsAtAnyPaceEndAsAFreshRunDoes() {
        QFETCH(const bool, isShared);
        Scene scene;
        const LayerId volume = addFile(scene, "reconstruct", writeProjections(), scan_);
        const LayerId crop = addChild(scene, "crop", volume);
        const LayerId filter = addChild(scene, "filter", addHeld(scene, crop));
        const LayerId labels = addChild(scene, "segment", filter, {"threshold=0.5"});
        const LayerId network =
            addChild(scene, "trace", addFile(scene, "image", writeTubes(), {"unit=voxel"}), {"whole-volume=true"});
        const LayerId lines =
            addChild(scene, "track", addFile(scene, "fit", writeFibres()), {"algorithm=det", "seeds=50"});
        WatchedStorage watched;
        {
            Workspace workspace(backend_, isShared ? static_cast<Storage&>(watched) : storage_);
            workspace.replace(scene);
            workspace.settle();
            std::mt19937 random(19); // NOLINT(*-msc*, bugprone-random-generator-seed): the same cases every time
            for (int step = 0; step < 120; ++step) {
                const double share = static_cast<double>(random()) / 0x1p32;
                const auto set = [&](LayerId layer, const std::string& name, const Value& value) {
                    workspace.edit([&](Scene& edited) { edited.at(layer).recipe.set(name, value); });
                };
                switch (random() % 9) {
                case 0: set(volume, "center", 23 + 2 * share); break;
                case 1: set(crop, "box", std::to_string(random() % 20) + ":,:,:"); break;
                case 2: set(filter, "method", share < 0.5 ? "median" : "gaussian"); break;
                case 3: set(labels, "threshold", share); break;
                case 4: set(network, "max-cost", 0.3 + share / 2); break;
                case 5: set(lines, "seeds", std::floor(20 + 100 * share)); break;
                case 6: workspace.cancel(); break;
                case 7: workspace.undo(); break;
                default:
                    workspace.fetch(labels, Fetch::Table,
                                    [](const HostData& /*data*/, const std::exception_ptr& /*failure*/) {});
                }
                for (auto frames = random() % 3; frames > 0; --frames) {
                    workspace.advance(2);
                }
            }
            workspace.settle();
            workspace.edit([](Scene& edited) { edited.cursor.x += 1; });
            for (const LayerId layer : {labels, network, lines}) {
                const Volume live = *imageFrom(resultOf(workspace, layer));
                QCOMPARE_GT(statisticsOf(live).max, 0.0);
                QVERIFY(live.bytes == imageOf(backend_, workspace.scene(), layer).bytes);
            }
        }
        QCOMPARE(watched.foreignUses(), 0);
        QCOMPARE(watched.ownUses() > 0, isShared);
    }
};

const bool registered = registerSuite<EvaluatorTest>("evaluator");

} // namespace
} // namespace voxloom::test::evaluator_suite

#include "EvaluatorTest.moc"
