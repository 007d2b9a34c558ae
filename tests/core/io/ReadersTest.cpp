#include "tests/support/Readers.h"
#include "core/base/Text.h"
#include "core/compute/HostMemory.h"
#include "core/io/hdf5/Hdf5File.h"
#include "core/io/network/Swc.h"
#include "core/io/projections/ProjectionFile.h"
#include "core/io/text/PointList.h"
#include "tests/support/Suite.h"

#include <QDir>
#include <QProcess>

#include <clocale>
#include <random>

namespace voxloom::test::readers_suite {
namespace {

template <class T>
std::string patched(std::string bytes, std::size_t offset, const T& value) {
    io::putField(std::as_writable_bytes(std::span(bytes)), offset, value);
    return bytes;
}

/// A TIFF of bytes whose tiles all point at the same deflated zeros.
std::string tiffOfSharedTiles(int pages, glm::uvec2 page, glm::uvec2 tile) {
    std::string file("II*\0\0\0\0\0", 8);
    const auto size = [&] { return static_cast<std::uint32_t>(file.size()); };
    const auto append = [&](auto value) { file = patched(file + std::string(sizeof(value), ' '), size(), value); };
    // Qt puts the length in front.
    file += qCompress(QByteArray(qsizetype{tile.x} * tile.y, 0)).sliced(4).toStdString();
    const std::uint32_t tiles = page.y / tile.y + 1;
    const std::uint32_t lists = size();
    for (std::uint32_t entry = 0; entry < 2 * tiles; ++entry) {
        append(entry < tiles ? 8 : lists - 8);
    }
    file = patched(file, 4, size());
    const std::vector<glm::uvec3> tags{{256, 1, page.x}, {257, 1, page.y},    {258, 1, 8},
                                       {259, 1, 8},      {262, 1, 1},         {322, 1, tile.x},
                                       {323, 1, tile.y}, {324, tiles, lists}, {325, tiles, lists + 4 * tiles}};
    for (int number = 1; number <= pages; ++number) {
        append(static_cast<std::uint16_t>(tags.size()));
        for (const auto& tag : tags) {
            append(glm::uvec3(tag.x | 4U << 16U, tag.y, tag.z));
        }
        append(number < pages ? size() + 4 : 0);
    }
    return file;
}

/// Every way to save a table that is written here with spaces and points.
std::vector<std::string> waysToSave(const std::string& titles, const std::string& rows) {
    const std::string mark = "\xEF\xBB\xBF";
    std::vector<std::string> ways;
    for (const auto* separator : {" ", ",", ";", "\t", ", ", "   "}) {
        for (const auto& head : {std::string(), titles + "\n", "# " + titles + "\n\n"}) {
            const auto text = replaced(head + rows, " ", separator);
            ways.insert(ways.end(), {text, mark + text, replaced(text, "\n", "\r\n"), replaced(text, "\n", "\n\n"),
                                     mark + replaced(text, "\n", "\r\n\r\n"), text.substr(0, text.size() - 1)});
            if (std::string_view(separator).find(',') == std::string_view::npos) {
                ways.push_back(replaced(text, ".", ","));
            }
        }
    }
    return ways;
}

/// Every reader on files that are damaged, false, or saved in another way.
class ReadersTest : public Suite {
    Q_OBJECT

    QString refusalOfFile(const std::string& name, std::string_view bytes) {
        io::writeText(scratch(name), bytes);
        return refusalOf([&] { readWhole(scratch(name)); });
    }

    void verifyRefused(const std::string& name, std::string_view bytes, const QString& cause = "") {
        const auto before = peakHostBytes();
        const auto refusal = refusalOfFile(name, bytes);
        QVERIFY2(refusal.startsWith(scratch(name).c_str()) && refusal.endsWith('.') && refusal.contains(cause),
                 qPrintable(name.c_str() + (": " + refusal)));
        // The kernel's count is approximate, and can fall.
        QVERIFY2(peakHostBytes() < before + (300U << 20U), qPrintable("It took much memory to say: " + refusal));
    }

    /// A head, and then a mebibyte of a filling so many times.
    std::string gzipped(const std::string& head, const std::string& filling, int times) {
        const auto member = [&](const std::string& bytes) {
            io::OutputFile file(scratch("member.gz"));
            file.writeCompressed({std::as_bytes(std::span(bytes))});
            file.commit();
            return QByteArray::fromStdString(contentsOf(scratch("member.gz")));
        };
        const auto mebibyte = QByteArray::fromStdString(filling).repeated((1 << 20) / std::ssize(filling));
        return (member(head) + member(mebibyte.toStdString()).repeated(times)).toStdString();
    }

    void verifyTextsReadAlike() {
        const auto verifyAlike = [&](const std::string& titles, const std::string& rows, const Numbers& expected,
                                     const std::function<Numbers(const Path&)>& read) {
            for (const auto& text : waysToSave(titles, rows)) {
                io::writeText(scratch("table.txt"), text);
                Numbers found;
                const auto refusal = refusalOf([&] { found = read(scratch("table.txt")); });
                QVERIFY2(found == expected, qPrintable(text.c_str() + refusal + numbersText(found).c_str()));
            }
        };
        verifyAlike("x y z", "1.5 -2 3\n4 5.25 6e1\n", {1.5, -2, 3, 4, 5.25, 60}, [](const Path& file) {
            const auto points = io::readPointList(file, {{9, 9, 9}});
            return Numbers{points.at(0).x, points[0].y, points[0].z, points.back().x, points.back().y, points.back().z};
        });
        verifyAlike("number angle", "1 -60.5\n2 0\n3 60.25\n", {-60.5, 0, 60.25}, io::readNumberList);
        verifyAlike("angle", "-60.5\n0\n60.25\n", {-60.5, 0, 60.25}, io::readNumberList);
        verifyAlike("x y z b", "0 0 0 0\n1 0 0 995.5\n0 0.6 0.8 1000\n", {995.5, 0.6}, [](const Path& file) {
            const auto gradients = io::readGradients({.table = file}, "a.nii", {{2, 2, 2}}, 3);
            return Numbers{gradients.at(1).b, std::round(1e6 * gradients.at(2).direction.y) / 1e6};
        });
        verifyAlike("id type x y z radius parent", "1 3 0 0 0.5 2 -1\n2 3 3 4 0.5 1.5 1\n", {5, 1.5},
                    [](const Path& file) {
                        const auto network = io::readSwc(file).network;
                        return Numbers{network.length(), network.nodes.at(1).radius};
                    });
    }

    std::map<std::string, std::string> samples_;

private slots:
    void initTestCase() { samples_ = sampleFiles(scratch("samples")); }

    void wholeFilesAreReadAndEmptyOnesNamed() {
        for (const auto& [name, bytes] : samples_) {
            QCOMPARE(refusalOfFile(name, bytes), "");
            verifyRefused(name, "", "is empty");
        }
    }

    void truncatedFilesAreNamed() {
        for (const auto& [name, bytes] : samples_) {
            // Plain tables and lists of keys have no length to be held to.
            if (!QString(".swc .b .tlt .csv .pdb .txt .log .xtekct").contains(Path(name).extension().c_str())) {
                for (const std::size_t length :
                     {std::size_t{3}, bytes.size() / 4, bytes.size() / 2, 3 * bytes.size() / 4}) {
                    verifyRefused(name, bytes.substr(0, length));
                }
            }
        }
    }

    void mislabelledFilesAreNamed() {
        auto names = samples_;
        names["a.dcm"] = names["a.cif"] = names["a.nhdr"] = "";
        for (const auto& [name, unused] : names) {
            verifyRefused(name, "<!DOCTYPE html>\n<html><body>404 Not Found</body></html>\n");
            verifyRefused(name, samples_.at(name.ends_with(".trx") ? "a.tif" : "a.trx"));
            verifyRefused(name, samples_.at(name.ends_with(".trk") ? "a.mrc" : "a.trk"));
        }
    }

    void inconsistentFilesAreNamed() {
        verifyRefused("a.nii", patched(samples_["a.nii"], 280, glm::vec4(0)), "singular");
        verifyRefused("a.mrc", patched(samples_["a.mrc"], 64, glm::ivec3(1, 1, 3)), "axes");
        verifyRefused("a.mif", replaced(samples_["a.mif"], "dw_scheme: 0,0,0,0", "xx_scheme: 0,0,0,0"), "1 gradients");
        verifyRefused("a.tif", replaced(samples_["a.tif"], "slices=5", "slices=9"), "18 pages");
        verifyRefused("a.nrrd", replaced(samples_["a.nrrd"], "dimension: 4", "dimension: 3"), "NRRD");
        verifyRefused("a.trk", patched(samples_["a.trk"], 988, 7), "3 of 7");
        verifyRefused("a.swc", samples_["a.swc"] + "2 3 0 0 0 1 1\n", "two nodes");
        verifyRefused("a.b", samples_["a.b"] + "1 0 0\n", "line 4");
        verifyRefused("a.csv", samples_["a.csv"] + "d;1;two;3\n", "'two' on line 4");
    }

    void falseSizesAndSwellingCostLittle() {
        for (const int side : {1000, 30000}) {
            const auto sides = join(std::vector(3, std::to_string(side)), " ");
            const auto nifti = patched(samples_["a.nii"], 42, glm::i16vec4(side, side, side, 1));
            verifyRefused("a.nii", nifti);
            verifyRefused("a.nii.gz", gzipped(nifti, {'\0'}, 200));
            verifyRefused("a.mrc", patched(samples_["a.mrc"], 0, glm::ivec3(side)));
            verifyRefused("scan.mrc", patched(samples_["scan.mrc"], 0, glm::ivec3(side)));
            verifyRefused("a.mif", replaced(samples_["a.mif"], "4,3,2", sides.c_str()));
            verifyRefused("a.mha", replaced(samples_["a.mha"], "4 3 2", sides.c_str()), "claims to hold");
            verifyRefused("a.nrrd", replaced(samples_["a.nrrd"], "4 3 5", sides.c_str()), "claims to hold");
            verifyRefused("a.trk", patched(samples_["a.trk"], 1000, side * 70000));
            for (const auto* name : {"a.h5", "scan.h5"}) {
                {
                    const io::Handle file(H5Fcreate(scratch(name).c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
                    const io::Handle group(H5Gcreate2(file.id, "exchange", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
                    const io::Handle space(H5Screate_simple(3, std::vector<hsize_t>(3, side).data(), nullptr));
                    const io::Handle data(H5Dcreate2(group.id, "data", H5T_NATIVE_FLOAT, space.id, H5P_DEFAULT,
                                                     H5P_DEFAULT, H5P_DEFAULT));
                }
                verifyRefused(name, contentsOf(scratch(name)), "claims to hold");
            }
        }
        // The width and the height are the first two entries of a directory.
        auto tiff = samples_["a.tif"];
        const auto entries = tiff.find({"\0\1\3\0\1\0\0\0\4\0", 10});
        verifyRefused("a.tif", patched(patched(tiff, entries + 8, 30000), entries + 20, 30000), "claims to hold");
        verifyRefused("a.swc.gz", gzipped(samples_["a.swc"], "\n", 2000), "swells");
        verifyRefused("a.pdb.gz", gzipped(samples_["a.pdb"], "REMARK \n", 2000), "swells");
        verifyRefused("a.mif.gz", gzipped("mrtrix image\n", "#", 2000), "swells");
        verifyRefused("a.nii.gz", gzipped(patched(samples_["a.nii"], 108, 1e9F), {'\0'}, 2000),
                      "puts its compressed data");
        // What follows a whole image is not unpacked.
        QCOMPARE(refusalOfFile("a.nii.gz", gzipped(samples_["a.nii"], {'\0'}, 2000)), "");
    }

    void tilesCountWithWhatLiesPastTheirPage() {
        for (const auto* name : {"a.tif", "scan.tif"}) {
            QCOMPARE(refusalOfFile(name, tiffOfSharedTiles(2, {3, 20}, {65536, 16})), "");
            verifyRefused(name, tiffOfSharedTiles(1, {3, 8008}, {65536, 16}), "claims to hold");
            verifyRefused(name, tiffOfSharedTiles(200, {3, 20}, {65536, 16}), "claims to hold");
        }
    }

    void theFuzzersInputsAreReadOrRefused() {
        auto inputs = fuzzSeeds(scratch("seeds"));
        std::mt19937 random(1); // NOLINT(*-msc*, bugprone-random-generator-seed): the same damage every time
        for (int count = 0, seeds = static_cast<int>(inputs.size()); count < 50 * seeds; ++count) {
            auto& input = inputs.emplace_back(std::string(inputs[count % seeds]));
            const auto place = random() % input.size();
            input[place] = static_cast<char>(random());
        }
        for (const auto& finding : QDir(":/fuzz/findings").entryInfoList(QDir::Files)) {
            QFile file(finding.filePath());
            QVERIFY(file.open(QFile::ReadOnly));
            inputs.push_back(file.readAll().toStdString());
        }
        for (const auto& input : inputs) {
            QVERIFY_THROWS_NO_EXCEPTION(readFuzzed(scratch(""), input));
        }
    }

    void textsReadAlikeHoweverTheyWereSaved() { verifyTextsReadAlike(); }

    // NOLINTBEGIN(concurrency-mt-unsafe)
    void textsReadAlikeUnderADecimalComma() {
        QProcess::execute("localedef", {"-i", "de_DE", "-f", "UTF-8", scratch("de_DE.UTF-8").c_str()});
        qputenv("LOCPATH", scratch("").c_str());
        if (std::setlocale(LC_ALL, "de_DE.UTF-8") == nullptr) {
            QSKIP("There is no German locale; Debian has it in the package 'locales'.");
        }
        QCOMPARE(std::to_string(0.5), "0,500000");
        verifyTextsReadAlike();
        const auto written = sampleFiles(scratch("German"));
        std::ignore = std::setlocale(LC_ALL, "C");
        for (const auto* name : {"a.nrrd", "a.tif", "a.tck", "a.voxloom"}) {
            QVERIFY2(written.at(name) == samples_.at(name), name);
        }
    }
    // NOLINTEND(concurrency-mt-unsafe)
};

const bool registered = registerSuite<ReadersTest>("readers");

} // namespace
} // namespace voxloom::test::readers_suite

#include "ReadersTest.moc"
