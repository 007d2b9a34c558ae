#include "tests/support/Pictures.h"
#include "core/project/Project.h"
#include "core/scene/Timeline.h"
#include "tests/support/Program.h"
#include "tests/support/Suite.h"
#include "tests/support/engine/Segmenting.h"
#include "tests/ui/Driver.h"

#include <QPainter>

namespace voxloom::test::pictures_suite {
namespace {

bool isColoured(QColor colour) {
    return colour.value() > 60 && colour.hsvSaturation() > 60;
}

/// Figures and movies, by voxloom render.
class PicturesTest : public Suite {
    Q_OBJECT

    [[nodiscard]] Finished shell(const std::string& line) const { return runInShell(line, scratch("")); }
    [[nodiscard]] std::string command(const std::string& words) const {
        return "voxloom render --force --device " + std::string(onGpu() ? "cuda " : "cpu ") + words;
    }
    void render(const std::string& words) const {
        if (const auto finished = shell(command(words)); finished.status != 0) {
            throw std::runtime_error(finished.errors.toStdString());
        }
    }
    [[nodiscard]] QImage picture(const std::string& name) const { return QImage(scratch(name).c_str()); }
    [[nodiscard]] QImage figure(const std::string& words) const {
        render(words + " -o figure.png");
        return picture("figure.png");
    }

private slots:
    /// Three cones, whose segments a threshold shrinks in the timeline; and the phantom's lines.
    void initTestCase() {
        const auto cones = [](glm::ivec3 voxel) {
            const auto cone = [&](glm::dvec3 tip) { return 200 - 20 * glm::distance(glm::dvec3(voxel), tip); };
            return std::max({0.0, cone({12, 12, 16}), cone({30, 20, 16}), cone({16, 30, 9})});
        };
        io::writeVolume(scratch("cones.nii"), volumeOf({42, 42, 32}, cones, DataType::UInt8));
        Project project;
        auto layer = makeLayer("image", "Cones");
        layer.file = scratch("cones.nii");
        const LayerId segments = project.scene.add(makeLayer("segment", "Segments", project.scene.add(layer)));
        project.scene.at(segments).recipe.set("threshold", 20.0);
        project.scene.cursor = {20, 20, 16};
        render::Cameras cameras;
        cameras.frame({glm::dvec3(0), {42, 42, 32}});
        cameras.resize({600, 400}, 1);
        project.cameraLayout = cameras.cameraLayout();
        for (const auto& [seconds, threshold] : {std::pair{0.0, 20.0}, {1, 140}}) {
            addKeyframe(project.scene, {seconds,
                                        *project.cameraLayout,
                                        project.scene.cursor,
                                        {{{segments, Setting::Recipe, "threshold"}, {threshold, true}}}});
        }
        writeProject(scratch("cones.voxloom"), project);

        project = {};
        layer = makeLayer("fit", "Phantom");
        layer.file = "demo:track";
        layer.visible = false;
        project.scene.at(project.scene.add(makeLayer("track", "Lines", project.scene.add(layer))))
            .recipe.set("algorithm", "tensor")
            .set("seeds", 150.0);
        writeProject(scratch("lines.voxloom"), project);
    }

    void aLargeFigureMatchesTheSmallOneWithNoSeams() {
        // One view in two tiles across, whose seam is at column 2048.
        for (const std::string view : {"axial", "3d", "3d --set orthographic=true --set shadows=true"}) {
            const auto words = "cones.voxloom --set Cones.rendering=maximum --view " + view + " --size ";
            const QImage large = figure(words + "4000x400");
            const QImage small = figure(words + "1000x100");
            const QImage shrunk = large.scaled(small.size(), Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
            const QRect middle(450, 0, 100, 100);
            QCOMPARE_GT(countWhere(large.copy(2048, 0, 1, 400), isColoured), 20);
            QCOMPARE_LT(differenceOf(shrunk.copy(middle), small.copy(middle)), 4.0);
            const auto stepAt = [&](int column) {
                return differenceOf(large.copy(column - 1, 0, 1, 400), large.copy(column, 0, 1, 400));
            };
            QCOMPARE_LE(stepAt(2048), 0.5 + 1.5 * std::max({stepAt(2046), stepAt(2047), stepAt(2049), stepAt(2050)}));
        }
    }

    void aTransparentFigureOnWhiteIsTheWhiteOne() {
        const std::string words = "cones.voxloom --size 301x203 --background ";
        const QImage clear = figure(words + "transparent");
        QImage page(clear.size(), QImage::Format_RGB32);
        page.fill(Qt::white);
        QPainter(&page).drawImage(0, 0, clear);
        QCOMPARE(clear.pixelColor(300, 0).alpha(), 0);
        QCOMPARE_LT(differenceOf(page, figure(words + "white")), 0.5);
        render(words + "transparent -o figure.tif");
        QCOMPARE(shell("ffmpeg -loglevel error -i figure.tif decoded.png").status, 0);
        QCOMPARE(picture("decoded.png"), clear);
        VERIFY_MENTIONS(shell(command("cones.voxloom --size 16385x20 -o figure.png")).errors, "to 16384");
        QCOMPARE(figure("cones.voxloom --size 16384x16").width(), 16384);
    }

    void everyKindOfMovieHasItsFrames_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("size");
        for (const auto& [file, size] : {std::pair{"movie.mp4", "160x120"},
                                         {"-odd 'a' 映画.mp4", "161x121"},
                                         {"movie.webm", "161x121"},
                                         {"movie.gif", "161x121"}}) {
            QTest::newRow(file) << file << size;
        }
    }

    void everyKindOfMovieHasItsFrames() {
        QFETCH(QString, file);
        QFETCH(QString, size);
        const std::string name = "\"./" + file.toStdString() + "\"";
        const auto words = "cones.voxloom --view 3d --size " + size.toStdString();
        render(words + " --rate 5 -o " + name);
        const auto probed = shell("ffprobe -v error -count_frames -show_entries "
                                  "stream=width,height,r_frame_rate,nb_read_frames -of csv=p=0 " +
                                  name);
        QCOMPARE(probed.output.trimmed(), QString(size).replace('x', ',') + ",5/1,5");
        QCOMPARE(shell("ffmpeg -loglevel error -y -i " + name + " decoded_%d.png").status, 0);
        // The fourth frame's threshold is three quarters of the way.
        const QImage still = figure(words + " --set threshold=110");
        QCOMPARE_LT(differenceOf(picture("decoded_4.png"), still), 3.0);
        QCOMPARE_GT(differenceOf(picture("decoded_1.png"), still), 2 * differenceOf(picture("decoded_4.png"), still));
    }

    void numberedFramesAreTheStillsOfTheirMoments() {
        render("cones.voxloom --view layout --size 200x150 --rate 5 -o 'key_###.png'");
        QCOMPARE(picture("key_003.png"), figure("cones.voxloom --size 200x150 --at 0.5"));
        QVERIFY(picture("key_006.png").isNull());

        render("cones.voxloom --motion sweep --size 100x100 --seconds 1 --rate 8 -o 'sweep#.png'");
        QVERIFY(countWhere(picture("sweep5.png"), isColoured) > 500 &&
                countWhere(picture("sweep8.png"), isColoured) == 0);
        render("cones.voxloom --motion turntable --size 100x100 --seconds 1 --rate 4 -o 'turn#.png'");
        QCOMPARE(picture("turn1.png"), figure("cones.voxloom --size 100x100 --view 3d"));
        QCOMPARE_GT(differenceOf(picture("turn1.png"), picture("turn3.png")), 5.0);

        render(
            "lines.voxloom --motion growth --set orientation=false --size 200x200 --seconds 1 --rate 4 -o 'grow#.png'");
        std::vector<int> lit;
        for (int frame = 1; frame <= 4; ++frame) {
            lit.push_back(countWhere(picture("grow" + std::to_string(frame) + ".png"), isColoured));
        }
        QVERIFY(lit[0] == 0 && lit[1] > 0 && lit[2] > lit[1] && lit[3] > lit[2]);
    }

    void aFailedMovieLeavesTheEarlierOne() {
        io::writeText(scratch("kept.mp4"), "earlier");
        const auto finished =
            shell("trap '' XFSZ; ulimit -f 2; " + command("cones.voxloom --size 160x120 --rate 5 -o kept.mp4"));
        VERIFY_MENTIONS(finished.errors, "kept.mp4 could not be written");
        QCOMPARE(contentsOf(scratch("kept.mp4")), "earlier");
        VERIFY_MENTIONS(shell(command("cones.voxloom --background transparent -o kept.mp4")).errors,
                        "cannot be transparent");
    }
};

const bool registered = registerSuite<PicturesTest>("pictures");

} // namespace
} // namespace voxloom::test::pictures_suite

#include "PicturesTest.moc"
