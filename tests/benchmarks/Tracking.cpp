#include "core/io/streamlines/StreamlineFile.h"
#include "render/gl/OffscreenContext.h"
#include "tests/benchmarks/Benchmarks.h"

#include <iostream>

namespace voxloom::test {
namespace {

class WindowBenchmark {
public:
    explicit WindowBenchmark(render::ComputePath best) : viewer_(render::OffscreenContext::loader(), best) {
        viewer_.resize({1920, 1080}, 1);
        printHead(viewer_.path());
    }

    void run(const Path& scan) {
        printRow("Starting OpenGL and the back end", {sinceStart_.milliseconds()});
        const Stopwatch opening;
        workspace().open({scan});
        finishFrame(Detail::Still);
        if (workspace().scene().liveTracts() == nullptr) {
            throw InputError(scan, "did not open as a scan.");
        }
        printRow("From opening the scan to its first tracts", {opening.milliseconds()});
        if (workspace().backend().device->isCuda()) {
            timeSliders();
            timeConnectome();
            timeTractogram();
        } else {
            timeClicks();
        }
    }

private:
    [[nodiscard]] Workspace& workspace() { return viewer_.workspace(); }

    void set(const Settings& settings) {
        workspace().edit([&](Scene& scene) {
            auto& recipe = scene.at(scene.selected).recipe;
            const auto values = parametersOf(recipe.table(), settings);
            for (const auto& row : recipe.table()) {
                if (values.isSet(row.name)) {
                    recipe.set(row.name, values.get(row.name));
                }
            }
        });
    }

    void finishFrame(Detail detail) {
        workspace().settle();
        viewer_.draw(detail);
        render::Viewer::finish();
    }

    /// A sphere in the corpus callosum of brain60, a little further along for each run.
    static std::string sphere(int run) { return "seed-sphere=" + std::to_string(run % 10) + ",4.3,27.2,4.5"; }

    void timeClicks() {
        for (const std::string algorithm : {"det", "prob"}) {
            set({"seeds=500", "algorithm=" + algorithm});
            printRow("A click with 500 " + algorithm + " seeds, tracked and drawn", millisecondsOf(20, [&](int run) {
                         set({sphere(run)});
                         finishFrame(Detail::Moving);
                     }));
        }
    }

    void timeSliders() {
        const auto timeSlider = [&](const std::string& what) {
            for (const auto& [detail, how] : {std::pair{Detail::Moving, ", dragged"}, {Detail::Still, ", at rest"}}) {
                printRow(what + how, millisecondsOf(detail == Detail::Moving ? 100 : 10, [&](int run) {
                             set({"max-angle=" + std::to_string(25 + run % 20)});
                             finishFrame(detail);
                         }));
            }
            printRow("of which tracking, in the last run",
                     {workspace().status(workspace().scene().selected).milliseconds});
        };
        workspace().edit([](Scene& scene) { scene.at(scene.selected).appearance.set("long-lines", false); });
        for (const std::string algorithm : {"tensor", "det", "ifod2", "ptt", "csa-boot", "opdt-boot", "prob"}) {
            set({"seeds=10000", "algorithm=" + algorithm});
            timeSlider("A slider with 10,000 " + algorithm + " seeds in the whole brain");
        }
        printFrameTime(viewer_, "the prob lines");
        set({sphere(3)});
        timeSlider("The same with prob in a sphere in the corpus callosum");
    }

    /// The atlas is 125 blocks.
    void timeConnectome() {
        const auto file = temporaryFile(".nii");
        auto atlas = Volume::zeros(workspace().grid().value());
        const Grid blocks{glm::ivec3(5)};
        for (std::size_t voxel = 0; voxel < atlas.grid.voxelCount(); ++voxel) {
            atlas.stored<float>()[voxel] =
                static_cast<float>(1 + blocks.indexOf(atlas.grid.voxelAt(voxel) * blocks.shape / atlas.grid.shape));
        }
        io::writeVolume(file, atlas);
        set({"algorithm=det", "seed-image=mask", "seeds=10000000", "select=100000", "atlas=" + file.string()});
        printRow("A slider with 100,000 det lines, and their connectome", millisecondsOf(20, [&](int run) {
                     set({"max-angle=" + std::to_string(25 + run)});
                     finishFrame(Detail::Moving);
                 }));
        workspace().edit([](Scene& scene) { scene.at(scene.selected).recipe.set("atlas", {}); });
        workspace().settle();
        std::filesystem::remove(file);
    }

    void timeTractogram() {
        const auto file = temporaryFile(".tck");
        set({"algorithm=det", "seed-image=mask", "seeds=10000000", "select=1000000"});
        workspace().settle();
        workspace().fetch(workspace().scene().selected, Fetch::Data,
                          [&](const HostData& data, const std::exception_ptr& /*failure*/) {
                              io::writeStreamlines(file, *data.lines);
                          });
        workspace().settle();
        workspace().edit([](Scene& scene) { scene.remove(scene.selected); });
        workspace().open({file});
        workspace().settle();
        std::filesystem::remove(file);
        printRow("Turning a million loaded lines, at the level of detail for a drag",
                 millisecondsOf(100, [&](int /*run*/) {
                     viewer_.cameras().orbit({5, 0});
                     finishFrame(Detail::Moving);
                 }));
        workspace().edit([](Scene& scene) { scene.addRegion(scene.selected, "sphere", 20); });
        const auto moveRegion = [&](int run) {
            set({"centre=" + std::to_string(run % 60 - 30) + ",4,27"});
            workspace().settle();
        };
        printRow("Refiltering them for a moved region", millisecondsOf(100, moveRegion));
        printRow("The same, and drawn", millisecondsOf(100, [&](int run) {
                     moveRegion(run);
                     finishFrame(Detail::Moving);
                 }));
    }

    Stopwatch sinceStart_;
    render::OffscreenContext context_;
    render::Viewer viewer_;
};

} // namespace

void timeTrackingKernels(const Path& file, const Settings& settings) {
    Engine engine(true);
    const auto request = engine.request(file, settings);
    const Backend& backend = engine.stages().backend();
    track::Tracker tracker(backend, engine.images());
    track::LineStore store(backend);
    const auto times = millisecondsOf(7, [&](int /*run*/) {
        tracker.restart(request);
        store.clear();
        while (!tracker.isDone()) {
            tracker.advance(1U << 20U, store);
        }
        backend.device->finish();
    });
    std::cout << R"({"points": )" << tracker.tally().points << R"(, "seconds": )" << times.at(times.size() / 2) / 1000
              << "}\n";
}

void timeTrackingWindow(const Path& scan, render::ComputePath best) {
    WindowBenchmark(best).run(scan);
}

} // namespace voxloom::test
