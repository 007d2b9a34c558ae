#include "tests/support/engine/Segmenting.h"

#include "core/base/Text.h"
#include "core/segment/Tables.h"
#include "cuda/Cuda.h"
#include "render/gl/OffscreenContext.h"
#include "tests/benchmarks/Benchmarks.h"

#include <iostream>
#include <thread>

namespace voxloom::test {
namespace {

/// Watches the GPU's memory from another thread, so that what is freed again within a stage counts too.
class MemoryWatch {
public:
    MemoryWatch()
        : before_(cuda::usedBytes()), watcher_([this](const std::stop_token& stop) {
              while (!stop.stop_requested()) {
                  peak_ = std::max(peak_.load(), cuda::usedBytes());
              }
          }) {}
    [[nodiscard]] double peakBytes() const {
        return static_cast<double>(std::max(peak_.load(), cuda::usedBytes()) - before_);
    }

private:
    std::size_t before_;
    std::atomic<std::size_t> peak_ = 0;
    std::jthread watcher_;
};

/// Every time runs from an edit of the scene until the GPU has finished, with the GL objects mapped and unmapped.
class SegmentBenchmark {
public:
    explicit SegmentBenchmark(int side) : viewer_(render::OffscreenContext::loader(), render::ComputePath::Interop) {
        Engine engine(true);
        auto noise = smoothNoise(engine, glm::ivec3(side), 2, 1);
        // The nuclei preset's sizes are physical; these are a confocal microscope's finest voxels.
        noise.grid = {noise.grid.shape, glm::dmat3(0.125), "µm"};
        voxels_ = static_cast<double>(noise.grid.voxelCount());
        viewer_.resize({1920, 1080}, 1);
        showAlone(viewer_, noise);
        printHead(viewer_.path());
    }

    void run() {
        timeCopy();
        printFrameTime(viewer_, "the composite");
        const auto memory = measureMemory();
        for (const std::string connectivity : {"6", "26"}) {
            timeRuns(
                "The watershed at " + connectivity, 100,
                [&](int run) {
                    return Settings{"connectivity=" + connectivity,
                                    run % 2 == 0 ? "threshold=none" : "threshold=0sigma"};
                },
                2);
        }
        printStages();
        timeRuns("A threshold slider", 100,
                 [](int run) { return Settings{"threshold=" + std::to_string(1e-4 * run)}; });
        timeRuns("The same, merged by depth", 20,
                 [](int run) { return Settings{"threshold=" + std::to_string(1e-4 * run), "depth=0.02"}; });
        const auto depth = [](int run) { return Settings{"depth=" + std::to_string(1e-3 * (run % 100 + 1))}; };
        timeRuns("A merge slider", 300, depth);
        printRow("The same, drawn in four views", millisecondsOf(100, [&](int run) {
                     set(depth(run));
                     draw();
                 }));
        timeRuns("Smoothing, distances and merging", 20, [](int run) {
            return Settings{"relief=distance", "depth=0.2", "min-size=262",
                            "smooth-length=" + std::to_string(0.25 + 1e-4 * run)};
        });
        printStages();
        timeRuns("The nuclei preset's diameter slider", 10,
                 [](int run) { return Settings{"preset=nuclei", "diameter=" + std::to_string(3 + 0.01 * run)}; });
        for (const std::string unmarked : {"flood", "keep"}) {
            timeRuns("Two markers, with --unmarked " + unmarked, 5, [&](int run) {
                return Settings{"unmarked=" + unmarked, "paint=4,4,4,0.3,1," + std::to_string(10 + run) + ",9,9,0.3,2"};
            });
        }
        timeRuns("Four steps of scale space", 5,
                 [](int run) { return Settings{"steps=4", "threshold=" + std::to_string(0.05 + 1e-4 * run)}; });
        std::cout << "\nPeak bytes a voxel beside the input, so far:\n" << memory;
    }

private:
    [[nodiscard]] Workspace& workspace() { return viewer_.workspace(); }
    [[nodiscard]] const LabelOutcome& outcome() {
        return workspace().status(workspace().scene().selected).segments.value();
    }

    /// In place of all that was set.
    void set(const Settings& settings) {
        const auto recipe = parametersOf(segment::segmentParameters(), settings);
        workspace().edit([&](Scene& scene) {
            if (scene.currentSegments() == nullptr) {
                scene.derive("segment", scene.selected, {});
            }
            scene.at(scene.selected).recipe = recipe;
        });
        // A change of preset has cleared the other values.
        workspace().edit([&](Scene& scene) { scene.at(scene.selected).recipe = recipe; });
        workspace().settle();
        workspace().backend().device->finish();
        if (const auto messages = workspace().takeMessages(); !messages.empty()) {
            throw InputError(messages.front().note.text);
        }
    }

    void printStages() {
        for (const auto& [stage, seconds] : outcome().seconds) {
            printRow("of which " + stage + ", in the last run", {1000 * seconds});
        }
    }

    void draw() {
        viewer_.draw(Detail::Moving);
        render::Viewer::finish();
    }

    /// Only every `stride`th run is counted; those between are there to make it compute anew.
    void timeRuns(const std::string& what, int runs, const std::function<Settings(int)>& settingsOf, int stride = 1) {
        std::vector<double> times;
        for (int run = 0; run <= (runs + 1) * stride; ++run) {
            const Stopwatch stopwatch;
            set(settingsOf(run));
            if (run > stride && run % stride == 0) {
                times.push_back(stopwatch.milliseconds());
            }
        }
        std::ranges::sort(times);
        printRow(what + " (" + std::to_string(outcome().basins) + " basins)", times);
    }

    /// It comes before any other segmenting, as OpenGL frees textures when it likes.
    std::string measureMemory() {
        const MemoryWatch watch;
        std::string lines;
        for (const Settings& settings :
             {Settings{"merge=none"}, {"merge=depth"}, {"preset=nuclei"}, {"steps=2"}, {"paint=4,4,4,0.3,1"}}) {
            set(settings);
            lines += "  " + settings.front() + ": " + numberText(watch.peakBytes() / voxels_, 3) + "\n";
        }
        return lines;
    }

    void timeCopy() {
        Device& device = *workspace().backend().device;
        DeviceArray<float> values(device);
        const auto count = static_cast<std::size_t>(voxels_);
        values.resize(2 * count);
        printRow("One copy of the volume on the device", millisecondsOf(20, [&](int /*run*/) {
                     device.copy(values.data() + count, values.data(), count * sizeof(float));
                     device.finish();
                 }));
    }

    render::OffscreenContext context_;
    render::Viewer viewer_;
    double voxels_ = 0;
};

} // namespace

void timeSegmenting(int side) {
    SegmentBenchmark(side).run();
}

} // namespace voxloom::test
