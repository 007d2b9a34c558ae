#include "core/base/Text.h"
#include "core/compute/Parallel.h"
#include "core/io/image/VolumeFile.h"
#include "core/io/text/NumberTable.h"
#include "core/trace/Phantom.h"
#include "core/trace/Tables.h"
#include "core/trace/linking/LinkingCells.h"
#include "tests/support/Program.h"
#include "tests/support/Suite.h"
#include "tests/support/engine/Segmenting.h"
#include "tests/support/engine/Tracing.h"

#include <glm/ext/matrix_transform.hpp>
#include <random>

namespace voxloom::test::tubes_suite {
namespace {

using namespace trace;

constexpr double turn = 2 * std::numbers::pi;

struct Phantom {
    std::string name;
    std::vector<Tube> tubes;
    int ends;
    int loops;
};

/// In a cube of side 10 * unit.
std::vector<Phantom> phantoms(double radius, double unit) {
    const auto at = [&](double x, double y, double z) { return unit * glm::dvec3(x, y, z); };
    const auto circling = [&](double angle, double z) {
        return at(5 + 2.8 * std::cos(angle), 5 + 2.8 * std::sin(angle), z);
    };
    return {{"tube", {straightTube(at(2, 2.5, 3), at(8, 7, 6.5), radius)}, 2, 0},
            {"helix",
             {tubeAlong([&](double share) { return circling(1.25 * turn * share, 2 + 6 * share); }, radius, 80)},
             2,
             0},
            {"fork",
             {straightTube(at(1.5, 5, 4), at(5, 5, 5), radius), straightTube(at(5, 5, 5), at(8, 8, 6), radius),
              straightTube(at(5, 5, 5), at(8, 2, 5), radius)},
             3,
             0},
            {"loop",
             {tubeAlong([&](double share) { return circling(turn * share, 5 + std::sin(turn * share)); }, radius, 80)},
             0,
             1}};
}

Network axesOf(const std::vector<Tube>& tubes) {
    Network axes;
    for (const auto& tube : tubes) {
        for (const auto point : tube.axis) {
            const auto number = static_cast<int>(axes.nodes.size());
            axes.nodes.push_back({.position = point});
            axes.link(point == tube.axis.front() ? number : number - 1, number);
        }
    }
    return axes;
}

/// The tracer, on generated tubes.
class TubesTest : public Suite {
    Q_OBJECT

    /// What is wrong with a network, or nothing. Errors are means over its nodes, with those at ends and junctions.
    static QString faultsOf(const Network& network, const Phantom& phantom) {
        double offset = 0;
        double error = 0;
        int ends = 0;
        for (const auto& node : network.nodes) {
            const auto distanceTo = [&](const Tube& tube) { return distanceToAxis(tube, node.position); };
            const Tube& nearest = *std::ranges::min_element(phantom.tubes, {}, distanceTo);
            offset += distanceTo(nearest) / static_cast<double>(network.nodes.size());
            error += std::abs(node.radius / nearest.radius - 1) / static_cast<double>(network.nodes.size());
            ends += node.neighbours.size() == 1 ? 1 : 0;
        }
        double length = 0;
        for (const auto& tube : phantom.tubes) {
            for (std::size_t next = 1; next < tube.axis.size(); ++next) {
                length += glm::distance(tube.axis[next - 1], tube.axis[next]);
            }
        }
        const bool right = offset <= 0.5 && error <= 0.15 && ends == phantom.ends &&
                           network.loopCount() == phantom.loops && network.pieces().size() == 1 &&
                           std::abs(network.length() / length - 1) < 0.15;
        return right ? ""
                     : QString::asprintf(
                           "%s of radius %g: axis %.2f, radius %.2f, %d ends, %d loops, %zu pieces, length %.2f. ",
                           phantom.name.c_str(), phantom.tubes.front().radius, offset, error, ends, network.loopCount(),
                           network.pieces().size(), network.length() / length);
    }

private slots:
    void shapesComeBackAtEveryRadius_data() {
        QTest::addColumn<double>("radius");
        for (const double radius : {1.0, 2.0, 3.5, 7.0, 12.0}) {
            QTest::addRow("%g", radius) << radius;
        }
    }

    void shapesComeBackAtEveryRadius() {
        QFETCH(double, radius);
        const double unit = 5 + 0.9 * radius;
        QString faults;
        auto seed = static_cast<unsigned>(radius);
        for (const auto& phantom : phantoms(radius, unit)) {
            const bool dark = ++seed % 2 == 0;
            const auto volume =
                imageOfTubes({glm::ivec3(static_cast<int>(10 * unit))}, phantom.tubes, dark ? -80 : 80, 12, seed);
            const auto whole = traceOn(engine(), volume);
            QCOMPARE(whole.dark, dark);
            faults += faultsOf(whole.network, phantom);
            faults +=
                faultsOf(traceOn(engine(), volume, {phantom.tubes.front().axis.at(3) + 0.4 * radius}).network, phantom);
        }
        QVERIFY2(faults.isEmpty(), qPrintable(faults));
    }

    void longVoxelsAndTheDifferenceCostGiveTheSameTube() {
        const auto helix = phantoms(4, 8).at(1);
        const auto volume = imageOfTubes({{80, 80, 32}, glm::scale(glm::dmat4(1), {1, 1, 2.5})}, helix.tubes, 80, 8, 1);
        QCOMPARE(faultsOf(traceOn(engine(), volume).network, helix), "");
        QCOMPARE(faultsOf(traceOn(engine(), volume, {}, {"cost=difference"}).network, helix), "");
    }

    void pureNoiseAndAConstantGiveNothing() {
        for (const double noise : {0, 3, 25}) {
            const auto volume = imageOfTubes({{70, 65, 50}}, {}, 0, noise, 2);
            QVERIFY(traceOn(engine(), volume).network.nodes.empty());
            const auto clicked = traceOn(engine(), volume, {{30, 30, 25}});
            QVERIFY(clicked.network.nodes.empty() && !clicked.notes.empty());
        }
    }

    void aFewPhotonsAndAFlatNoiseGiveNothing() {
        std::mt19937 random(1); // NOLINT(*-msc*, bugprone-random-generator-seed): the same noise every time
        for (const glm::ivec3 shape : {glm::ivec3(64, 64, 40), glm::ivec3(200, 200, 1)}) {
            auto volume = Volume::zeros({shape}, 1, DataType::UInt8);
            std::ranges::generate(volume.stored<std::uint8_t>(),
                                  [&] { return std::poisson_distribution(0.2)(random); });
            QCOMPARE(traceOn(engine(), volume).network.length(), 0.0);
        }
        QCOMPARE(traceOn(engine(), imageOfTubes({{200, 200, 1}}, {}, 0, 12, 2)).network.length(), 0.0);
    }

    void networksInASingleSliceComeBack() {
        for (const unsigned seed : {1, 2, 3}) {
            auto tubes = grownTree({240, 200, 60}, 4, seed);
            for (auto& tube : tubes) {
                std::ranges::for_each(tube.axis, [](glm::dvec3& point) { point.z = 0; });
            }
            tubes.resize(std::min<std::size_t>(tubes.size(), 15));
            const auto network =
                traceOn(engine(), imageOfTubes({{240, 200, 1}}, tubes, seed == 2 ? -80 : 80, 10, seed)).network;
            const Network truth = axesOf(tubes);
            QCOMPARE_GT(2 / (1 / shareNear(network, truth, 3) + 1 / shareNear(truth, network, 3)), 0.95);
        }
    }

    void aSingleSlicesThicknessChangesNothing() {
        auto image = imageOfTubes({{80, 30, 1}}, std::vector{straightTube({8, 10, 0}, {70, 20, 0}, 2)}, 80, 8, 3);
        const double length = traceOn(engine(), image).network.length();
        VERIFY_NEAR(length, 63.0, 4.0);
        image.grid.voxelToWorld = glm::scale(glm::dmat4(1), {16, 16, 1});
        QCOMPARE(traceOn(engine(), image).network.length(), 16 * length);
    }

    void aSomaIsFoundWhicheverWayItsNeuritesLeave() {
        const glm::dvec3 middle(40, 40, 16);
        for (const double angle : {0.0, 0.35, turn / 8}) {
            std::vector tubes{straightTube(middle, middle + 0.01, 7)};
            for (int arm = 0; arm < 4; ++arm) {
                const double way = angle + arm * turn / 4;
                tubes.push_back(straightTube(middle, middle + 36.0 * glm::dvec3(std::cos(way), std::sin(way), 0), 1.5));
            }
            const auto cell =
                traceOn(engine(), imageOfTubes({{80, 80, 32}}, tubes, 80, 4, 1), {middle}, {"topology=tree"}).network;
            QVERIFY(cell.nodes.at(cell.roots.at(0)).isSoma());
            VERIFY_NEAR(cell.length(), 4 * 29.0, 12.0);
        }
    }

    void aProjectedCellKeepsItsSomaWhereItsNeuritesCross() {
        const glm::dvec3 middle(90, 90, 0);
        std::vector tubes{straightTube(middle, middle + glm::dvec3(0.01, 0, 0), 9)};
        for (int arm = 0; arm < 4; ++arm) {
            const glm::dvec3 way(std::cos(arm * turn / 4), std::sin(arm * turn / 4), 0);
            const glm::dvec3 side(-way.y, way.x, 0);
            tubes.push_back(straightTube(middle, middle + 80.0 * way, 1.5));
            for (const glm::dvec3 out : {side, -side}) {
                tubes.push_back(straightTube(middle + 50.0 * way, middle + 50.0 * way + 78.0 * out, 1.5));
            }
        }
        const auto cell = traceOn(engine(), imageOfTubes({{180, 180, 1}}, tubes, 80, 4, 1)).network;
        QCOMPARE(cell.loopCount(1), 4);
        const Node& root = cell.nodes.at(cell.roots.at(0));
        QVERIFY(root.isSoma() && glm::distance(root.position, middle) < 2);
    }

    void darkVesselsOfAPhotographWithABlackSurroundAreFound() {
        const glm::dvec3 middle(110, 110, 0);
        std::vector<Tube> tubes;
        for (int arm = 0; arm < 5; ++arm) {
            const glm::dvec3 way(std::cos(arm * turn / 5), std::sin(arm * turn / 5), 0);
            tubes.push_back(straightTube(middle, middle + 75.0 * way, 2));
        }
        const Volume vessels = imageOfTubes({{220, 220, 1}}, tubes, 40, 2, 1);
        auto photograph = Volume::zeros(vessels.grid);
        for (std::size_t index = 0; float& value : photograph.stored<float>()) {
            const double away = glm::distance(glm::dvec3(vessels.grid.voxelAt(index)), middle);
            value = static_cast<float>(away < 90 ? 330 - 1.2 * away - vessels.at(index) : 1);
            ++index;
        }
        const auto traced = traceOn(engine(), photograph);
        QVERIFY(traced.dark);
        VERIFY_NEAR(traced.network.length(), 5 * 75.0, 30.0);
    }

    void brightFlecksDoNotDecideThePolarityOfAPhotograph() {
        const std::vector vessels{straightTube({10, 10, 0}, {290, 10, 0}, 2),
                                  straightTube({10, 110, 0}, {290, 110, 0}, 2),
                                  straightTube({10, 210, 0}, {290, 210, 0}, 2)};
        std::vector<Tube> flecks;
        for (int fleck = 0; fleck < 110; ++fleck) {
            const glm::dvec3 middle(25 + 25 * (fleck % 11), 28 + 16 * (fleck / 11 % 5) + 100 * (fleck / 55), 0);
            const glm::dvec3 half(4 * std::cos(fleck), 4 * std::sin(fleck), 0);
            flecks.push_back(straightTube(middle - half, middle + half, 2));
        }
        const Grid grid{{300, 220, 1}};
        const Volume dark = imageOfTubes(grid, vessels, 40, 2, 1);
        const Volume bright = imageOfTubes(grid, flecks, 60, 0, 2);
        auto photograph = Volume::zeros(grid);
        for (std::size_t index = 0; float& value : photograph.stored<float>()) {
            value = static_cast<float>(130 - dark.at(index) + bright.at(index));
            ++index;
        }
        QVERIFY(traceOn(engine(), photograph).dark);
    }

    void aTubeThatWidensAtTheEdgeHasNoSomaBeyondIt() {
        for (const double radius : {5, 6, 7}) {
            std::mt19937 random(1);
            const Volume funnel = volumeOf({120, 120, 1}, [&](glm::ivec3 voxel) {
                const double own = std::max(std::lerp(radius, 2.0, voxel.x / 10.0), 2.0);
                return 80 * std::clamp(own - std::abs(voxel.y - 60) + 0.5, 0.0, 1.0) +
                       std::normal_distribution(10.0, 2.0)(random);
            });
            const auto network = traceOn(engine(), funnel).network;
            QVERIFY(std::ranges::none_of(network.nodes, &Node::isSoma));
            VERIFY_NEAR(network.length(), 119.0, 8.0);
        }
    }

    void aForkInASingleSliceIsNoSoma() {
        const glm::dvec3 fork(60, 60, 0);
        for (const double half : {turn / 12, turn / 8, turn / 6}) {
            std::vector tubes{straightTube({5, 60, 0}, fork, 3)};
            for (const double way : {half, -half}) {
                tubes.push_back(straightTube(fork, fork + 55.0 * glm::dvec3(std::cos(way), std::sin(way), 0), 3));
            }
            const auto network = traceOn(engine(), imageOfTubes({{120, 120, 1}}, tubes, 80, 4, 1)).network;
            QVERIFY(std::ranges::none_of(network.nodes, &Node::isSoma));
            VERIFY_NEAR(network.length(), 165.0, 8.0);
        }
    }

    void eachOfTwoJoinedSomataIsTheRootOfItsCell() {
        const std::array somata{glm::dvec3(35, 40, 16), glm::dvec3(115, 40, 16)};
        std::vector tubes{straightTube(somata[0], somata[1], 1.5)};
        for (double radius = 7; const glm::dvec3 soma : somata) {
            tubes.push_back(straightTube(soma, soma + 0.01, radius++));
            tubes.push_back(straightTube(soma - glm::dvec3(0, 35, 0), soma + glm::dvec3(0, 35, 0), 1.5));
        }
        const Volume image = imageOfTubes({{150, 80, 32}}, tubes, 80, 4, 1);
        for (const auto& seeds : {std::vector{somata[0]}, {somata[1]}, {somata[0], somata[1]}}) {
            const auto cells = traceOn(engine(), image, seeds, {"topology=tree"}).network;
            QCOMPARE(cells.pieces().size(), seeds.size());
            for (std::size_t cell = 0; cell < seeds.size(); ++cell) {
                const Node& root = cells.nodes.at(cells.roots.at(cell));
                QVERIFY(root.isSoma() && glm::distance(root.position, seeds[cell]) < 3.5);
            }
        }
    }

    void aLaterSeedTakesNoStep() {
        const std::vector tubes{straightTube({8, 10, 15}, {70, 10, 15}, 2), straightTube({8, 40, 15}, {50, 40, 15}, 2)};
        const auto volume = imageOfTubes({{80, 50, 30}}, tubes, 80, 8, 3);
        const Backend& backend = engine().stages().backend();
        const auto image = backend.device->makeImage(volume);
        const ImageStatistics statistics(*backend.trace, image->view());
        Parameters parameters(traceParameters());
        Search search(backend, volume.grid, statistics, parameters);
        DeviceArray<Step> room(*backend.device);
        const std::span steps(room.resize(1024), 1024);
        for (const auto& [y, length] : {std::pair{10.0, 62.0}, {40.0, 42.0}}) {
            search.choose(parameters.set("seed-list", Numbers{20, y, 15}));
            std::size_t taken = 0;
            for (; !search.isDone(); search.admit()) {
                taken += search.launch(image->view(), steps);
            }
            QCOMPARE(taken == 0, y == 40);
            VERIFY_NEAR(search.takeResult().network.length(), length, 4.0);
        }
    }

    void aShortGapIsBridgedAndALongOneIsNot() {
        const std::vector tubes{straightTube({8, 15, 15}, {40, 15, 15}, 2), straightTube({49, 15, 15}, {80, 15, 15}, 2),
                                straightTube({105, 15, 15}, {140, 15, 15}, 2)};
        const auto volume = imageOfTubes({{150, 30, 30}}, tubes, 80, 8, 3);
        VERIFY_NEAR(traceOn(engine(), volume, {{20, 16, 15}}).network.length(), 72.0, 5.0);
        QCOMPARE(traceOn(engine(), volume).network.pieces().size(), 2U);
    }

    void aTracerCrossesAGapOnlyToATubeOfItsSize() {
        const auto volume = imageOfTubes({{80, 40, 40}}, {}, 80, 2, 3);
        const Backend& backend = engine().stages().backend();
        const ImageStatistics statistics(*backend.trace, backend.device->makeImage(volume)->view());
        const auto stepAt = [](float x, float radius, float contrast) {
            return Step{{{x, 20, 20}, {1, 0, 0}, radius}, 1 - contrast, contrast, contrast};
        };
        for (const auto& [radius, nodes] : {std::pair{2.0F, 1U}, {6.0F, 5U}, {12.0F, 1U}}) {
            TracerSet tracers(fieldOf(volume.grid, statistics, Parameters(traceParameters())), statistics, 6);
            tracers.seed(stepAt(20, 6, 1));
            std::vector steps{stepAt(25, 6, 0), stepAt(29, 6, 0), stepAt(33, 6, 0), stepAt(37, radius, 1)};
            // The seed's other tracer leaves the volume.
            steps.resize(2 * steps.size(), stepAt(-5, 6, 0));
            tracers.endRound(steps);
            QCOMPARE(tracers.network().nodes.size(), nodes);
        }
    }

    static void aNodeKeepsAnyNumberOfNeighboursInOrder() {
        std::mt19937 random(1);
        Neighbours ours;
        std::vector<int> plain;
        for (int change = 0; change < 2000; ++change) {
            if (const int node = static_cast<int>(random() % 6); std::erase(plain, node) > 0) {
                ours.remove(node);
            } else {
                ours.add(node);
                plain.push_back(node);
            }
            QVERIFY(std::ranges::equal(ours, plain));
        }
    }

    static void manyCellsAreLinkedInBatchesThatOverlap() {
        std::vector<trace::CellLevel> cells(1000);
        for (std::uint32_t place = 0; place < cells.size(); ++place) {
            cells[place].number = place;
        }
        QCOMPARE(trace::inBatches(cells, 1000).size(), 1U);
        std::uint32_t next = 0;
        for (const auto& batch : trace::inBatches(cells, 160)) {
            QCOMPARE_LE(batch.size(), 160U);
            QCOMPARE(batch.front().number, next == 0 ? 0 : next - 20);
            next = batch.back().number + 1;
            QCOMPARE(next - batch.front().number, batch.size());
        }
        QCOMPARE(next, 1000U);
    }

    void twoClicksFollowATubeThatIsTooFaintToTrace() {
        const auto helix = phantoms(2, 6).at(1);
        const auto& axis = helix.tubes.front().axis;
        const auto volume = imageOfTubes({glm::ivec3(60)}, helix.tubes, 80, 12, 5);
        const Settings between{"max-cost=0.01",
                               "edits=" + editsText(std::array{Edit{Edit::Between, axis.at(10), axis.at(40)}})};
        QVERIFY(traceOn(engine(), volume, {}, {"max-cost=0.01"}).network.nodes.empty());
        const auto way = traceOn(engine(), volume, {}, between).network;
        QCOMPARE(endsOf(way), 2);
        // Three eighths of a helix of radius 16.8 that rises by 36 in 1.25 turns. The chord is a third shorter.
        VERIFY_NEAR(way.length() / (0.375 * std::hypot(1.25 * turn * 16.8, 36)), 1.0, 0.08);
        QVERIFY(std::ranges::all_of(
            way.nodes, [&](const Node& node) { return distanceToAxis(helix.tubes.front(), node.position) < 2; }));
        // What is traced already is not traced again.
        QCOMPARE(faultsOf(traceOn(engine(), volume, {axis.at(3)}, {between.back()}).network, helix), "");
    }

    void aBranchingTreeIsTheSameOnEitherDevice() {
        const Grid grid{{130, 110, 70}};
        const auto tubes = grownTree(grid.shape, 4, 2);
        QCOMPARE_GT(tubes.size(), 10U);
        const Network truth = axesOf(tubes);
        const auto volume = imageOfTubes(grid, tubes, 80, 10, 6);
        const auto network = traceOn(engine(), volume, {tubes.front().axis.at(4)}).network;
        QCOMPARE_GT(std::min(shareNear(network, truth, 1.5), shareNear(truth, network, 1.5)), 0.95);
        if (onGpu()) {
            Engine cpu(false);
            const auto other = traceOn(cpu, volume, {tubes.front().axis.at(4)}).network;
            QCOMPARE_GT(std::min(shareNear(network, other, 1), shareNear(other, network, 1)), 0.97);
            VERIFY_NEAR(endsOf(network), endsOf(other), 1);
        }
    }

    void theNumberOfThreadsChangesNothing() {
        const Grid grid{{130, 110, 70}};
        const auto tubes = grownTree(grid.shape, 4, 2);
        const auto volume = imageOfTubes(grid, tubes, 80, 10, 6);
        // The whole volume's rounds are too small to be shared among threads, and one with this many seeds is not.
        std::vector<glm::dvec3> many;
        for (const auto& tube : tubes) {
            for (const auto point : tube.axis) {
                if (many.empty() || glm::distance(point, many.back()) > 28) {
                    many.push_back(point);
                }
            }
        }
        for (const auto& seeds : {std::vector<glm::dvec3>(), many}) {
            limitThreads(1);
            const auto alone = traceOn(engine(), volume, seeds).network;
            limitThreads(0);
            QCOMPARE_GT(alone.nodes.size(), 256U);
            const auto together = traceOn(engine(), volume, seeds).network;
            QVERIFY(std::ranges::equal(alone.nodes, together.nodes, [](const Node& one, const Node& other) {
                return one.position == other.position && one.radius == other.radius &&
                       one.neighbours == other.neighbours;
            }));
        }
    }

    void theCommandWritesTreesAndSaysWhatItCut() {
        auto volume = imageOfTubes({glm::ivec3(60)}, phantoms(2, 6).back().tubes, 80, 8, 4);
        volume.grid.voxelToWorld = glm::translate(glm::dmat4(1), {100, 0, 0}) * glm::dmat4(glm::dmat3(0.5));
        io::writeVolume(scratch("loop.nii"), volume);
        const Settings command{"trace", scratch("loop.nii"), "--force", "--device", onGpu() ? "cuda" : "cpu",
                               "-o",    scratch("loop.swc")};
        VERIFY_MENTIONS(runVoxloom(command + Settings{"--seed", "123.4,15,15", "--table", scratch("loop.csv")}).errors,
                        "1 loop is cut");
        const auto rows = io::readNumberTable(scratch("loop.swc"));
        QVERIFY(rows.front().at(6) == -1 && std::ranges::all_of(std::span(rows).subspan(1), [](const auto& row) {
                    return row[6] >= 1 && row[6] < row[0];
                }));
        VERIFY_NEAR(rows.front()[2], 123.4, 0.3);
        VERIFY_NEAR(rows.front()[5], 1.0, 0.15);
        // An ellipse with half-axes of 8.4 and 8.92 mm.
        VERIFY_NEAR(parseNumber(split(split(contentsOf(scratch("loop.csv")), "\n").back(), ",").at(1)).value(), 54.4,
                    1.5);

        QVERIFY(!runVoxloom(command + Settings{"--seed", "123.4,15,15", "--voxels", "--topology", "tree"})
                     .errors.contains("cut"));
        VERIFY_NEAR(io::readNumberTable(scratch("loop.swc")).front()[2], 46.8, 0.6);
        const auto outside = runVoxloom(command + Settings{"--seed", "-5,15,15"});
        VERIFY_MENTIONS(outside.errors, "The seed -5,15,15 lies outside the volume");
        QCOMPARE(outside.status, 2);
    }
};

const bool registered = registerSuite<TubesTest>("tubes");

} // namespace
} // namespace voxloom::test::tubes_suite

#include "TubesTest.moc"
