#include "core/base/Text.h"
#include "core/data/Bundles.h"
#include "core/io/OutputFile.h"
#include "core/project/Inputs.h"
#include "core/project/Project.h"
#include "core/scene/Timeline.h"
#include "tests/support/Suite.h"
#include "tests/support/engine/Layers.h"

#include <QFile>

#include <random>

#include <nlohmann/json.hpp>

namespace voxloom::test::projects_suite {
namespace {

namespace fs = std::filesystem;

/// Any value that a row takes, but a file.
Value anyValueOf(const Parameter& row, std::mt19937& random) {
    const double share = static_cast<double>(random()) / 0x1p32;
    const double number = std::lerp(std::max(row.limits.low, -1e3), std::min(row.limits.high, 1e3), share);
    switch (row.type) {
    case ValueType::Flag: return share < 0.5;
    case ValueType::Integer: return std::ceil(number);
    case ValueType::Number:
    case ValueType::Level: return number;
    case ValueType::Choice: return row.choices.at(random() % row.choices.size());
    case ValueType::Point:
    case ValueType::Colour: return Numbers(3, share);
    case ValueType::List: return Numbers(2 * row.groupSize, share);
    default: return {};
    }
}

/// Project files, and what the timeline makes of keyframes.
class ProjectsTest : public Suite {
    Q_OBJECT

    [[nodiscard]] Project withInputs(const std::string& folder) const {
        fs::create_directories(scratch(folder + "/data"));
        io::writeText(scratch(folder + "/data/-a 'b' \"扫描\".nii"), "voxels");
        io::writeText(scratch(folder + "/data/mask"), "a mask");
        Project project;
        auto volume = makeLayer("image", "Volume");
        volume.file = scratch(folder + "/data/-a 'b' \"扫描\".nii");
        Scene& scene = project.scene;
        scene.at(scene.derive("segment", scene.add(volume), {}))
            .recipe.set("mask", scratch(folder + "/data/mask").string());
        writeProject(scratch(folder + "/work.voxloom"), project);
        return project;
    }

private slots:
    void theFirstFormatStillOpensWhole() {
        QVERIFY(QFile::copy(":/projects/format-1.voxloom", scratch("old.voxloom").c_str()));
        const Project project = readProject(scratch("old.voxloom"));
        std::vector<std::string> names;
        std::ranges::transform(project.scene.layers, std::back_inserter(names), &Layer::name);
        QCOMPARE(join(names, ","),
                 "Phantom,Live tracts,Region,Nuclei,Segments,Vessels,Network,Grains,lines,model,cell.swc");
        QCOMPARE(project.scene.layers.at(4).recipe.text("names"), "9,9,9=first");
        QCOMPARE(project.scene.layers.at(6).recipe.text("edits"), "cut 30,50,28");
        QCOMPARE(project.scene.layers.at(7).recipe.text("center"), "auto");
        QCOMPARE(project.scene.layers.at(8).file, scratch("data/lines.tck"));
        QCOMPARE(project.cameraLayout.value().poses.back().position, glm::dvec3(100, 200, 300));
        QCOMPARE(momentAt({project.scene, *project.cameraLayout}, 1).scene.layers.at(4).recipe.number("threshold"),
                 50.0);
    }

    void theSecondFormatStillOpensWithItsHandEditedResults() {
        QVERIFY(QFile::copy(":/projects/format-2.voxloom", scratch("second.voxloom").c_str()));
        const Scene scene = readProject(scratch("second.voxloom")).scene;
        const Layer& segments = scene.layers.at(4);
        const Layer& network = scene.layers.at(7);
        QCOMPARE(scene.at(layerIn(segments.recipe.text("mask")).value()).name, "Mask");
        QCOMPARE(statisticsOf(*segments.saved->labels).sum, 17248.0);
        QCOMPARE(network.saved->network->nodes.size(), 72U);
        PlainStorage storage(engine().stages().backend().device);
        Workspace workspace(engine().stages().backend(), storage);
        workspace.replace(scene);
        QVERIFY(imageFrom(resultOf(workspace, segments.id))->bytes == segments.saved->labels->bytes);
        QVERIFY(std::ranges::equal(resultOf(workspace, network.id).network->nodes, network.saved->network->nodes, {},
                                   &Node::position, &Node::position));
    }

    void scansOfEarlierFormatsKeepTheirOneTissue() {
        const Scene scene = readProject(scratch("old.voxloom")).scene;
        QCOMPARE(scene.layers.at(0).recipe.text("deconvolution"), "csd");
        QCOMPARE(scene.layers.at(0).recipe.number("tensor-up-to"), 1e9);
    }

    void theThirdFormatStillOpensWithItsConnectome() {
        QVERIFY(QFile::copy(":/projects/format-3.voxloom", scratch("third.voxloom").c_str()));
        const Scene scene = readProject(scratch("third.voxloom")).scene;
        const Layer& scan = scene.layers.at(0);
        const Layer& tracts = scene.layers.at(1);
        QVERIFY(scan.recipe.flag("denoise") && tracts.recipe.flag("weigh"));
        QCOMPARE(scan.recipe.text("deconvolution"), "sharp-msmt");
        QCOMPARE(scan.recipe.numbers("dabs"), (Numbers{0, 0, 0, 3, 3, 0}));
        QCOMPARE(tracts.recipe.text("algorithm"), "ifod2");
        QCOMPARE(tracts.recipe.numbers("connection"), (Numbers{1, 2}));
        QCOMPARE(scene.at(layerIn(tracts.recipe.text("atlas")).value()).file, scratch("data/atlas.nii"));
        QCOMPARE(scene.layers.at(2).recipe.text("role"), "anchor");
        QCOMPARE(scene.layers.at(3).recipe.numbers("around"), (Numbers{1, 2, 3}));
        QCOMPARE(scene.layers.at(3).appearance.text("blend"), "add");
        QCOMPARE(scene.view.number("turn-z"), 30.0);
        QCOMPARE(namedPointsOf(scene.view).at(0).name, "tip");
    }

    void aDefaultThatHasChangedSinceIsSetToWhatItWas() {
        auto json = nlohmann::json::parse(contentsOf(scratch("second.voxloom")));
        json["layers"][4]["defaults"]["recipe"]["connectivity"] = "6";
        io::writeText(scratch("changed.voxloom"), json.dump());
        QCOMPARE(readProject(scratch("changed.voxloom")).scene.layers.at(4).recipe.text("connectivity"), "6");
    }

    void placementsAndNamesOfAnyBytesStillOpen() {
        QVERIFY(QFile::copy(":/projects/format-1-placed.voxloom", scratch("placed.voxloom").c_str()));
        const auto layers = readProject(scratch("placed.voxloom")).scene.layers;
        QCOMPARE(layers.at(0).file, scratch("data/caf\xE9.tif"));
        QCOMPARE(layers.at(0).placement.value().spacing(), glm::dvec3(2, 2, 4));
        QCOMPARE(layers.at(1).recipe.numbers("part"), (Numbers{2, 2, 4, 6, 6, 4}));
    }

    void editsThatOnlyALaterKeyframeHoldsAreTakenOver() {
        auto json = nlohmann::json::parse(contentsOf(scratch("old.voxloom")));
        json["keyframes"][0]["values"].push_back({7, "recipe", "edits", "cut 30,50,28", true});
        json["keyframes"][1]["values"].push_back({7, "recipe", "edits", "cut 30,50,28; root 1,2,3", true});
        io::writeText(scratch("keyed.voxloom"), json.dump());
        const Project project = readProject(scratch("keyed.voxloom"));
        QCOMPARE(momentAt({project.scene, project.cameraLayout.value()}, 0).scene.layers.at(6).recipe.text("edits"),
                 "cut 30,50,28; root 1,2,3");
    }

    void aNumberThatIsNotFiniteCostsNoLayer() {
        Project project = readProject(scratch("old.voxloom"));
        project.cameraLayout.value().poses.back().zoom = std::numeric_limits<double>::quiet_NaN();
        project.scene.cursor.y = std::numeric_limits<double>::infinity();
        QVERIFY_THROWS_EXCEPTION(InputError,
                                 project.scene.layers.at(2).recipe.set("centre", numbersOf(project.scene.cursor)));
        Keyframe& keyframe = project.scene.keyframes.front();
        keyframe.cursor = project.scene.cursor;
        keyframe.cameraLayout = *project.cameraLayout;
        writeProject(scratch("astray.voxloom"), project);
        const Project again = readProject(scratch("astray.voxloom"));
        QCOMPARE(again.scene.layers.size(), project.scene.layers.size());
        QCOMPARE(again.scene.keyframes.size(), project.scene.keyframes.size());
        QVERIFY(!again.cameraLayout);
        QCOMPARE(again.scene.cursor, glm::dvec3(0));
    }

    void anySceneComesBackEqual() {
        std::mt19937 random(11); // NOLINT(*-msc*, bugprone-random-generator-seed): the same cases every time
        for (int round = 0; round < 30; ++round) {
            Project project{readProject(scratch("old.voxloom")).scene, CameraLayout{.maximised = round % 4}};
            Scene& scene = project.scene;
            std::vector<Parameters*> all{&scene.view, &scene.film};
            for (auto& layer : scene.layers) {
                layer.visible = random() % 2 == 0;
                layer.saved = nullptr;
                all.insert(all.end(), {&layer.recipe, &layer.appearance});
            }
            for (auto* values : all) {
                for (const auto& row : values->table()) {
                    values->set(row.name, random() % 2 == 0 ? anyValueOf(row, random) : Value());
                }
            }
            writeProject(scratch("any.voxloom"), project);
            const Project back = readProject(scratch("any.voxloom"));
            QVERIFY(back.scene == scene && back.cameraLayout == project.cameraLayout);
        }
    }

    void inputsAreFoundAfterAMoveAndAChangeIsSaid() {
        std::ignore = withInputs("first");
        fs::rename(scratch("first"), scratch("second"));
        QVERIFY(problemsOf(readProject(scratch("second/work.voxloom"))).empty());

        fs::rename(scratch("second/data"), scratch("elsewhere"));
        Project project = readProject(scratch("second/work.voxloom"));
        const auto missing = problemsOf(project);
        QVERIFY(missing.size() == 2 && missing.front().isMissing);
        relocate(project, missing.front().file, scratch("elsewhere") / missing.front().file.filename());
        QVERIFY(problemsOf(project).empty());

        io::writeText(scratch("elsewhere/mask"), "A mask!");
        VERIFY_MENTIONS(problemsOf(project).at(0).text.c_str(), "mask has changed");
        // An input that lies beside the project needs no help.
        fs::rename(scratch("elsewhere") / missing.front().file.filename(),
                   scratch("second") / missing.front().file.filename());
        QCOMPARE(problemsOf(readProject(scratch("second/work.voxloom"))).size(), 1U);
    }

    void aNewerOrDamagedFileIsSaidToBeSo() {
        const QString good = contentsOf(scratch("old.voxloom")).c_str();
        const auto refusalFor = [&](const QString& text) {
            io::writeText(scratch("bad.voxloom"), text.toStdString());
            return refusalOf([&] { std::ignore = readProject(scratch("bad.voxloom")); });
        };
        QCOMPARE(refusalFor(QChar(0xFEFF) + QString(good).replace("\n", "\r\n")), "");
        VERIFY_MENTIONS(refusalFor(QString(good).replace("\"version\": 1", "\"version\": 99")),
                        "bad.voxloom was saved by a newer Voxloom");
        VERIFY_MENTIONS(refusalFor(good.left(900)), "bad.voxloom is truncated");
        VERIFY_MENTIONS(refusalFor(QString(100'000, '[')), "nested too deeply");
        VERIFY_MENTIONS(refusalFor(QString(good).replace("\"center\"", "\"middle\"")), "no parameter 'middle'");
        VERIFY_MENTIONS(refusalFor(QString(good).replace("\"parent\": 4", "\"parent\": 3")), "'Segments' lacks");
    }

    void settingsNameLayersAndParameters() {
        Project project = withInputs("third");
        applySettings(project, {"Segments.depth=0.25", "input=other=1.nii", "connectivity=6", "mask="});
        QCOMPARE(inputsOf(project.scene), std::vector<Path>{"other=1.nii"});
        QCOMPARE(project.scene.layers.back().recipe.text("depth") + " " +
                     project.scene.layers.back().recipe.text("connectivity"),
                 "0.25 6");
        VERIFY_MENTIONS(refusalOf([&] { applySettings(project, {"Cells.depth=1"}); }),
                        "The layers are: Volume, Segments");
    }

    void keyframesGlideAndLeaveTheRestAlone() {
        Scene scene = withInputs("fourth").scene;
        const Setting depth{scene.selected, Setting::Recipe, "depth"};
        const Setting smooth{scene.selected, Setting::Recipe, "smooth"};
        Keyframe first{1, {}, {0, 0, 0}, {{depth, {2.0, false}}, {smooth, {1.0, true}}}};
        Keyframe second{5, {}, {8, 0, 0}, {{depth, {32.0, true}}, {smooth, {1.0, true}}}};
        second.cameraLayout.poses.back().position = {4, 0, 0};
        addKeyframe(scene, second);
        addKeyframe(scene, first);
        scene.at(scene.selected).recipe.set("smooth", 3.0);
        const auto [middle, cameraLayout] = momentAt({scene, {}}, 3);
        // The depth's slider is logarithmic, and the camera keeps to an arc.
        VERIFY_NEAR(middle.at(scene.selected).recipe.number("depth"), 8.0, 1e-9);
        VERIFY_NEAR(glm::distance(cameraLayout.poses.back().position, {std::numbers::sqrt2, 0, std::numbers::sqrt2}),
                    0.0, 1e-9);
        QCOMPARE(middle.cursor.x, 4.0);
        QCOMPARE(middle.at(scene.selected).recipe.number("smooth"), 3.0);
        QCOMPARE(momentAt({scene, {}}, 9).scene.at(scene.selected).recipe.number("depth"), 32.0);
    }

    void aLayerNamedLikeAFormulaStaysText() {
        const std::array bundles{measureBundle("=SUM(A1,\"x\")", {}, {{4, 4, 4}}, {})};
        QVERIFY(split(statisticsCsv(bundles), "\n").at(1).starts_with("\"'=SUM(A1,\"\"x\"\")\","));
    }
};

const bool registered = registerSuite<ProjectsTest>("projects");

} // namespace
} // namespace voxloom::test::projects_suite

#include "ProjectsTest.moc"
