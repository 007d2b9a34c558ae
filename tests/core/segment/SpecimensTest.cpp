#include "core/io/image/VolumeFile.h"
#include "tests/support/Suite.h"
#include "tests/support/engine/Layers.h"
#include "tests/support/engine/Segmenting.h"

namespace voxloom::test::specimens_suite {
namespace {

struct Specimen {
    Path image;
    Path labels;
    Path strokes;
};

Specimen specimenNamed(const std::string& name) {
    const std::string stem = dataFile("../segment/labelled/" + name);
    const std::string plant = dataFile("../segment/1135_mini.h5");
    return name == "1135" ? Specimen{plant + ":/raw", plant + ":/label", stem + "_strokes.tif"}
                          : Specimen{stem + "_raw.tif", stem + "_labels.tif", stem + "_strokes.tif"};
}

/// Real volumes with labelled objects, by a preset and nothing else, and from the listed strokes.
class SpecimensTest : public Suite {
    Q_OBJECT

public:
    SpecimensTest() { dataFolder = "../segment"; }

private:
    Volume resultOf(const Path& file, const std::string& operation, const Settings& settings) {
        Scene scene;
        const LayerId layer = addChild(scene, operation, addFile(scene, "image", file), settings);
        return imageOf(engine().stages().backend(), scene, layer);
    }

    double scoreOf(const Specimen& specimen, const Settings& settings) {
        return matchScoreOf(resultOf(specimen.image, "segment", settings), io::readVolume(specimen.labels).volume);
    }

    std::map<std::string, double> scores_;

private slots:
    void theNucleiPresetMatchesTheLabels() {
        double total = 0;
        for (const auto* name : {"1135", "stardist", "cells3d"}) {
            total += scores_[name] = scoreOf(specimenNamed(name), {"preset=nuclei"});
            qInfo("%s: F1 %.3f", name, scores_[name]);
            QCOMPARE_GE(scores_[name], 0.70);
        }
        QCOMPARE_GE(total / 3, 0.80);
    }

    /// From one seed of the forest to another, an object or two is won or lost.
    void strokesDoAsWell() {
        double total = 0;
        for (const auto* name : {"1135", "stardist", "cells3d"}) {
            const Specimen specimen = specimenNamed(name);
            const double score = scoreOf(specimen, {"preset=nuclei", "strokes=" + specimen.strokes.string()});
            qInfo("%s: F1 %.3f", name, score);
            QCOMPARE_GE(score, scores_.at(name) - 0.05);
            total += score;
        }
        QCOMPARE_GE(total / 3, 0.82);
    }

    void theCellsPresetMatchesTheOvule() { QCOMPARE_GE(scoreOf(specimenNamed("ovule"), {"preset=cells"}), 0.85); }

    void oneNucleusIsOneRegion() {
        Segmenting nucleus(engine(), io::readVolume(dataFile("../cases/segment/one_nucleus.tif")).volume);
        QCOMPARE_LE(nucleus.run({"preset=nuclei"}).regions, 2U);
        VERIFY_NEAR(static_cast<double>(std::ranges::max(nucleus.whole().table.rows, {}, &LabelRow::voxels).voxels) /
                        44'800,
                    1.0, 0.15);
    }

    void scalingTheValuesChangesNothing() {
        Volume volume = io::readVolume(specimenNamed("stardist").image).volume;
        const auto regions = Segmenting(engine(), volume).regions({"preset=nuclei"});
        volume.slope = 1.0 / 4096;
        QVERIFY(Segmenting(engine(), volume).regions({"preset=nuclei"}) == regions);
    }
};

const bool registered = registerSuite<SpecimensTest>("specimens");

} // namespace
} // namespace voxloom::test::specimens_suite

#include "SpecimensTest.moc"
