#include "core/base/Text.h"
#include "core/io/streamlines/StreamlineFile.h"
#include "tests/support/Suite.h"

namespace voxloom::test::samples_suite {
namespace {

std::vector<std::vector<std::string>> rowsOf(const std::string& table) {
    std::vector<std::vector<std::string>> rows;
    for (const auto& line : split(contentsOf(dataFile("formats/" + table)), "\n")) {
        rows.push_back(split(line, "\t"));
    }
    return {rows.begin() + 1, rows.end()};
}

Numbers numbersIn(std::string text) {
    std::ranges::replace_if(text, [](char letter) { return letter == 'x' || letter == ';'; }, ' ');
    return parseNumbers(text).value_or(Numbers{});
}

glm::dvec3 pointIn(const std::string& text) {
    const auto numbers = numbersIn(text);
    return {numbers.at(0), numbers.at(1), numbers.at(2)};
}

/// Files that other programs wrote, against the values that other programs read from them.
class SamplesTest : public Suite {
    Q_OBJECT

public:
    SamplesTest() { dataFolder = "formats"; }

private slots:
    void imagesGiveTheirListedValues() {
        const auto rows = rowsOf("expected_images.tsv");
        QCOMPARE_GE(rows.size(), 13U);
        for (const auto& row : rows) {
            const auto volume = *loadScan(dataFile("formats/" + row[0])).volume;
            const auto shape = numbersIn(row[1]);
            QVERIFY2(glm::dvec3(volume.grid.shape) == pointIn(row[1]) &&
                         volume.frames == (shape.size() > 3 ? shape[3] : 1),
                     row[0].c_str());
            const auto affine = numbersIn(row[2]);
            for (int entry = 0; entry < 12; ++entry) {
                QVERIFY2(std::abs(volume.grid.voxelToWorld[entry % 4][entry / 4] - affine.at(entry)) < 2e-4,
                         row[0].c_str());
            }
            VERIFY_NEAR(statisticsOf(volume).sum / numbersIn(row[3]).at(0), 1, 1e-6);
            VERIFY_NEAR(volume.at(volume.grid.indexOf(pointIn(row[4]))), numbersIn(row[5]).at(0), 1e-3);
        }
    }

    void tractogramsGiveTheirListedValues() {
        const auto rows = rowsOf("expected_tracks.tsv");
        QCOMPARE_GE(rows.size(), 13U);
        for (const auto& row : rows) {
            const auto lines = io::readStreamlines(dataFile("formats/" + row[0]));
            QCOMPARE(std::to_string(lines.count()) + " " + std::to_string(lines.points.size()), row[1] + " " + row[2]);
            if (lines.count() > 0) {
                glm::dvec3 sum(0);
                for (const auto point : lines.points) {
                    sum += point;
                }
                QVERIFY2(glm::distance(glm::dvec3(lines.points.front()), pointIn(row[3])) < 1e-3, row[0].c_str());
                QVERIFY2(glm::distance(sum / static_cast<double>(lines.points.size()), pointIn(row[4])) < 1e-3,
                         row[0].c_str());
            }
        }
    }

    void scansGiveTheirListedGradients() {
        const glm::dvec3 slab(-0.2939, 0.9537, -0.0647);
        const std::vector<std::tuple<std::string, int, glm::dvec3>> cases{
            {"formats/slab.nii.gz", 1, slab},
            {"formats/slab.nhdr", 1, slab},
            {"formats/slab.mif.gz", 1, slab},
            {"formats/helix-DWI.nhdr", 1, {0.1010, 0.9091, 0.4041}},
            {"formats/two_tensor.nhdr", 2, {-0.2211, 0.1606, 0.9619}},
            {"scanner/oblique.nii.gz", 1, slab},
            {"scanner/oblique.nii.gz", 2, {-0.7973, 0.2107, 0.5656}},
            {"scanner/sagittal.nii.gz", 1, {1, 0, 0}},
            {"scanner/sagittal.nii.gz", 2, {0.001, -1, 0}}};
        for (const auto& [file, volume, expected] : cases) {
            QVERIFY2(glm::distance(loadScan(dataFile(file)).gradients.at(volume).direction, expected) < 1e-3,
                     file.c_str());
        }
    }

    void truncatedSamplesAreRefusedByName() {
        for (const std::string name :
             {"slab.mif.gz", "slab_b0_be.mif", "mask_bit.mif", "example_nifti2.nii.gz", "anatomical.nii"}) {
            const auto whole = contentsOf(dataFile("formats/" + name));
            io::writeText(scratch(name), whole.substr(0, whole.size() / 2));
            VERIFY_MENTIONS(refusalOf([&] { std::ignore = loadScan(scratch(name)); }),
                            (name + " is truncated").c_str());
        }
        io::writeText(scratch("slab.nhdr"), contentsOf(dataFile("formats/slab.nhdr")));
        VERIFY_MENTIONS(refusalOf([&] { std::ignore = loadScan(scratch("slab.nhdr")); }), "slab.raw.gz");
    }
};

const bool registered = registerSuite<SamplesTest>("samples");

} // namespace
} // namespace voxloom::test::samples_suite

#include "SamplesTest.moc"
