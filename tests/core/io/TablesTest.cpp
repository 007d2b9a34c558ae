#include "core/base/Text.h"
#include "core/io/OutputFile.h"
#include "core/io/projections/TiltAngles.h"
#include "core/io/text/Gradients.h"
#include "core/io/text/NumberTable.h"
#include "core/io/text/PointList.h"
#include "tests/support/Suite.h"

#include <random>

namespace voxloom::test::tables_suite {
namespace {

using Points = std::vector<glm::dvec3>;

/// Text tables as other programs and people write them.
class TablesTest : public Suite {
    Q_OBJECT

    Path saved(const std::string& text, const std::string& name = "table.csv") {
        io::writeText(scratch(name), text);
        return scratch(name);
    }

    /// In an image with voxels of 0.5 x 0.5 x 2 µm, the first of which is at 100, 0, 0.
    Points pointsIn(const std::string& text) {
        Grid grid{{99, 99, 99}, glm::dmat3(0.5, 0, 0, 0, 0.5, 0, 0, 0, 2), "µm"};
        grid.voxelToWorld[3].x = 100;
        return io::readPointList(saved(text), grid);
    }

private slots:
    void pointsAreFoundByTheirTitles_data() {
        QTest::addColumn<QString>("text");
        const auto add = [](const char* name, const char* text) { QTest::newRow(name) << QString(text); };
        add("napari", "index,axis-0,axis-1,axis-2\n0.0,3,40,20\n");
        add("napari with time", "index,axis-0,axis-1,axis-2,axis-3\n0,7,3,40,20\n");
        add("scikit-image", "label,centroid-0,centroid-1,centroid-2\n1,3,40,20\n");
        add("Fiji", " ,Area,X,Y,Slice\n1,0,10,20,4\n");
        add("Fiji with tabs", " \tX\tY\tSlice\n1\t10\t20\t4\n");
        add("Cell Counter", "Type,Slice,X,Y,X(micron),Y(micron),Z(micron)\n1,4,220,40,110,20,6\n");
        add("pandas", ",x,y,z\n0,110,20,6\n");
        add("pandas with no names", ",0,1,2\n0,110,20,6\n");
        add("R", "\"x\" \"y\" \"z\"\n\"1\" 110 20 6\n");
        add("Slicer", "label,l,p,s,defined\nF-1,-110,-20,6,1\n");
        add("Slicer's fcsv", "# CoordinateSystem = LPS\n# columns = id,x,y,z,desc\nnode_1,-110,-20,6,\n");
        add("Imaris", "\nPosition\n ==== \nPosition X,Position Y,Position Z,Unit,ID,\n0.11,0.02,0.006,mm,1,\n");
        add("TrackMate", "ID,POSITION_X,POSITION_Y,POSITION_Z\nSpot ID,X,Y,Z\n,(pixel),(pixel),(pixel)\n5,20,40,3\n");
        add("MRtrix", "#Track_index,Seed_index,Pos_x,Pos_y,Pos_z,\n0,4,110,20,6,\n");
        add("units", "id,X (nm),Y [nm],z_nm\n1,110000,20000,6000\n");
        add("quotes", "name,x,y,z\n\"left, \"\"big\"\"\nlobe #2\",110,20,6\n");
        add("a spreadsheet", "My points;;;;\n;;;;\n;name;z;y;x\n;a b;6,0;20;110\n;;;;\n");
        add("typed", "(110, 20, 6)  # the soma\n");
        add("pasted", "```\n110,20,6\n```\n");
        add("lined up", "x\ty\tz\n110\t\t20\t6\n");
    }

    void pointsAreFoundByTheirTitles() {
        QFETCH(const QString, text);
        const auto points = pointsIn(text.toStdString());
        QCOMPARE(points.size(), 1U);
        QCOMPARE_LT(glm::distance(points.front(), glm::dvec3(110, 20, 6)), 1e-9);
    }

    void thousandsAndDecimalMarksAreToldApart() {
        for (const auto* text : {"1.500,5;1.400,75;2", "1,500.5\t1,400.75\t2", "\"1,500.5\",\"1,400.75\",2",
                                 "1 500,5;1\u00A0400,75;2", "1'500.5;1'400.75;2"}) {
            QVERIFY2(pointsIn(text) == (Points{{1500.5, 1400.75, 2}}), text);
        }
        QVERIFY(pointsIn("1.500;0,5;2") == (Points{{1500, 0.5, 2}}));
        QVERIFY(pointsIn("1.500 1.400 2") == (Points{{1.5, 1.4, 2}}));
    }

    void whatCouldBeReadInTwoWaysIsRefused() {
        for (const auto& [text, cause] : {std::pair{"1.500;1.400;2", "may be 1.5 or 1500"},
                                          {"1,500\t1,400\t2", "may be 1500 or 1.5"},
                                          {"1,10,20,30\n2,30,10,15", "may number the rows"},
                                          {"0,1,2\n10,20,30", "a data frame's titles"},
                                          {"id,x,y\n1,10,20", "no column of z"},
                                          {"name,x,y,z\nstem,,,5\nlobe,1,2,3", "an empty cell on line 2"},
                                          {"name,x,y,z\nstem,1,2,3\nleft, lobe,1,2,3", "5 values on line 3"},
                                          {"x,y,z\n#DIV/0!,2,3\n4,5,6", "'#DIV/0!' on line 2"},
                                          {"1;2;3\n#N/A;2;3", "'#N/A' on line 2"},
                                          {"x,y,z\n(60),2,3", "brackets among the numbers on line 2"},
                                          {"[[1, 2, 3], [4, 5, 6]]", "brackets among the numbers on line 1"},
                                          {"x y z w\n1 2 3 4\n1 3 4", "3 values on line 3"}}) {
            VERIFY_MENTIONS(refusalOf([&] { pointsIn(text); }), cause);
        }
    }

    void anyColumnsInAnyDialectReadAlike() {
        std::mt19937 random(18); // NOLINT(*-msc*, bugprone-random-generator-seed): the same cases every time
        for (int round = 0; round < 300; ++round) {
            const std::string separator = std::array{",", ";", "\t"}.at(random() % 3);
            const bool hasDecimalCommas = separator != "," && random() % 2 == 0;
            std::vector<std::string> titles{"x", "Y", "z", "name", "note"};
            std::ranges::shuffle(titles, random);
            Points points(1 + random() % 4);
            std::string text = join(titles, separator);
            for (auto& point : points) {
                std::vector<std::string> cells;
                for (const auto& title : titles) {
                    if (title.size() > 1) {
                        cells.emplace_back(std::array{"", "left lobe", "\"a,b;c\"", "7", "50% sure"}.at(random() % 5));
                    } else {
                        const double value = point[lowerCase(title).front() - 'x'] =
                            (static_cast<double>(random() % 400'000) - 2e5) / 100;
                        cells.push_back(replaced(numberText(value), ".", hasDecimalCommas ? "," : "."));
                    }
                }
                text += (round % 2 == 0 ? "\r\n" : "\n") + join(cells, separator);
            }
            Points found;
            const auto refusal = refusalOf([&] { found = pointsIn(text); });
            QVERIFY2(found == points, qPrintable(text.c_str() + refusal));
        }
    }

    void gradientsGoByTheirTitlesToo() {
        const auto read = [&](const std::string& text) {
            return io::readGradients({.table = saved(text)}, "a.nii", {{2, 2, 2}}, 2);
        };
        for (const auto* text :
             {"bval,gx,gy,gz\n0,0,0,0\n900,0,1,0", ",0,1,2,3\n0,0,0,0,0\n1,0,1,0,900", "0 0 0 0\n0 1 0 9e8"}) {
            QCOMPARE(read(text).at(1).b, 900.0);
            QCOMPARE(read(text).at(1).direction.y, 1.0);
        }
        VERIFY_MENTIONS(refusalOf([&] { read("0 0 0 0\n900 0 1 0"); }), "come before its b-value");
    }

    void anglesAreTheColumnThatSaysSo() {
        const std::vector<double> angles{-3, 0.5};
        QCOMPARE(io::readAngles(saved("Tilt angle,Dose\n-3,10\n0.5,20")), angles);
        QCOMPARE(io::readAngles(saved("[-3, 0.5]")), angles);
        VERIFY_MENTIONS(refusalOf([&] { std::ignore = io::readAngles(saved("-3 10\n0.5 20")); }), "the title 'angle'");
    }

    void anMdocGivesTheAnglesInTheOrderOfItsImages() {
        const std::string head = "PixelSpacing = 5.4\r\n[T = Tilt axis angle = 85.3, binning = 4]\r\n";
        QCOMPARE(io::readAngles(
                     saved(head + "[ZValue = 1]\r\nTiltAngle = 3\r\n[ZValue = 0]\r\nStageZ = 9\r\nTiltAngle = -0.5\r\n",
                           "a.mdoc")),
                 (std::vector{-0.5, 3.0}));
        VERIFY_MENTIONS(refusalOf([&] { std::ignore = io::readAngles(saved(head + "[ZValue = 0]\n", "a.mdoc")); }),
                        "no TiltAngle for ZValue 0");
    }
};

const bool registered = registerSuite<TablesTest>("tables");

} // namespace
} // namespace voxloom::test::tables_suite

#include "TablesTest.moc"
