#include "core/compute/Random.h"
#include "core/scene/Scene.h"
#include "core/track/Tables.h"
#include "tests/support/Suite.h"

#include <semaphore>

namespace voxloom::test::base_suite {
namespace {

class BaseTest : public Suite {
    Q_OBJECT

private slots:
    void parametersRefuseBadValuesByName() {
        for (const std::string setting : {"step=0", "step=fast", "step=nan", "seeds=1.5", "max-angle=91",
                                          "algorithm=ifod2", "seed-sphere=1,2,3", "seed-sphere=1,2,3,-1"}) {
            VERIFY_MENTIONS(refusalOf([&] { std::ignore = parametersOf(track::trackParameters(), {setting}); }),
                            ("--" + setting.substr(0, setting.find('='))).c_str());
        }
    }

    void oneWayOfSeedingReplacesAnother() {
        const auto parameters = parametersOf(track::trackParameters(), {"seed-image=mask.nii", "seed-sphere=1,2,3,4"});
        QVERIFY(!parameters.isSet("seed-image"));
        QCOMPARE(parameters.numbers("seed-sphere"), (Numbers{1, 2, 3, 4}));
    }

    void regionsReadBackFromTheirText() {
        for (const std::string text :
             {"1,-2,3.5,4", "-1,-2,-3,4,5,6", "mask.nii.gz", "atlas.nii:17,53", "atlas.nii:2@1,0,-1"}) {
            QCOMPARE(track::regionText(track::parseRegion("include", text)), text);
        }
        VERIFY_MENTIONS(refusalOf([] { std::ignore = track::parseRegion("exclude", "1,2,3"); }), "--exclude");
    }

    void philoxGivesItsPublishedAnswer() {
        // From the known-answer file of the Random123 library, for seven rounds on a counter and key of zeros.
        QCOMPARE(Rng(0, 0).bits(0, 0), glm::uvec4(0x5f6fb709, 0x0d893f64, 0x4f121f81, 0x4f730a48));
    }

    void cacheMakesAValueOnce() {
        Cache cache(ignoreProgress);
        int made = 0;
        const auto make = [&](const Progress& /*progress*/) { return Volume{.frames = ++made}; };
        QCOMPARE(cache.get("stage", "a", make)->frames, 1);
        QCOMPARE(cache.get("stage", "b", make)->frames, 2);
        QCOMPARE(cache.get("stage", "a", make)->frames, 1);
    }

    void cacheCancelsWorkThatIsNoLongerWanted() {
        std::binary_semaphore started(0);
        Cache cache([] {}, 0);
        const auto endless = [&](const Progress& progress) -> Volume {
            started.release();
            while (true) {
                progress("Waiting", 0);
            }
        };
        const auto quick = [](const Progress& /*progress*/) { return Volume{.frames = 7}; };
        QVERIFY_THROWS_EXCEPTION(NotReady, cache.get("stage", "old", endless));
        cache.sweep();
        started.acquire();
        QVERIFY_THROWS_EXCEPTION(NotReady, cache.get("stage", "new", quick));
        cache.sweep();
        QTRY_VERIFY(!cache.activity());
        QCOMPARE(cache.get("stage", "new", quick)->frames, 7);
    }

    void cancelledWorkFailsUntilItIsResumed() {
        std::binary_semaphore cancelled(0);
        Cache cache([] {}, 0);
        const auto make = [&](const Progress& progress) {
            cancelled.acquire();
            cancelled.release();
            progress("Working", 0);
            return Volume{.frames = 7};
        };
        QVERIFY_THROWS_EXCEPTION(NotReady, cache.get("stage", "", make));
        cache.cancel();
        cancelled.release();
        QTRY_VERIFY(!cache.activity());
        QVERIFY_THROWS_EXCEPTION(Cancelled, cache.get("stage", "", make));
        cache.resume();
        QVERIFY_THROWS_EXCEPTION(NotReady, cache.get("stage", "", make));
        QTRY_VERIFY(!cache.activity());
        QCOMPARE(cache.get("stage", "", make)->frames, 7);
    }

    void keepingCopiesRegionsAndRemovingTakesChildren() {
        Scene scene;
        const LayerId scan = scene.add(makeLayer(LayerKind::Scan, "scan"));
        const LayerId tracts = scene.add(makeLayer(LayerKind::Tracts, "tracts", scan));
        scene.at(tracts).live = true;
        scene.addRegion(tracts, "box", 4);
        const LayerId kept = scene.keep(tracts);
        QCOMPARE(std::ranges::count(scene.layers, kept, &Layer::parent), 1);
        QCOMPARE(scene.liveTracts()->id, tracts);
        QCOMPARE(scene.at(scene.keep(tracts)).name, "Bundle 2");
        scene.remove(scan);
        QVERIFY(scene.layers.empty());
        QCOMPARE(scene.selected, 0);
    }
};

const bool registered = registerSuite<BaseTest>("base");

} // namespace
} // namespace voxloom::test::base_suite

#include "BaseTest.moc"
