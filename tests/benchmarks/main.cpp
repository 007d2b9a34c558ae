// voxloom_benchmark window DWI [cpu]            the times that a user of the window waits, drawn off screen at 1080p
// voxloom_benchmark kernels FILE NAME=VALUE...  the time to track on the GPU, as JSON
// voxloom_benchmark view SIDE [cpu]             turning a cube of noise, and the time until its shadows have converged
// voxloom_benchmark job FILE [OPERATION NAME=VALUE...]  from the start of the viewer until a layer is drawn
// voxloom_benchmark specimen STORE SIDE         writes a large OME-Zarr
// voxloom_benchmark large STORE [cpu]           opening that, flying through it, and a slider on a cube of it
// voxloom_benchmark cone SIDE [cpu]             FDK, SIRT and the geometry's sliders, on a cube from as many views
// voxloom_benchmark filter [SIDE]               each filter's slider, on a cube of noise in a GL texture
// voxloom_benchmark segment [SIDE]              the segmenter's times and memory, on a cube of noise in a GL texture
// voxloom_benchmark trace FOLDER [SIDE]         the tracer's times, on the DIADEM stacks there and on a generated cube
// voxloom_benchmark reconstruct [SIDE]          the times of slices of that side from as many angles

#include "render/gl/GpuTimer.h"
#include "tests/benchmarks/Benchmarks.h"

#include <unistd.h>

#include <iomanip>
#include <iostream>

namespace voxloom::test {

std::vector<double> millisecondsOf(int runs, const std::function<void(int)>& work) {
    std::vector<double> times;
    for (int run = -3; run < runs; ++run) {
        const Stopwatch stopwatch;
        work(run + 3);
        times.push_back(stopwatch.milliseconds());
    }
    times.erase(times.begin(), times.begin() + 3);
    std::ranges::sort(times);
    return times;
}

void printRow(const std::string& what, const std::vector<double>& times) {
    std::cout << "| " << what << " | " << times.at(times.size() / 2) << " | ";
    if (times.size() >= 100) {
        std::cout << times.at(times.size() * 99 / 100);
    }
    std::cout << " |\n" << std::flush;
}

void printHead(const render::PathChoice& path) {
    std::cout << path.name() << " on " << path.glRenderer
              << "\n\n| | Median, ms | 99th percentile |\n| --- | --- | --- |\n"
              << std::fixed << std::setprecision(2);
}

void printFrameTime(render::Viewer& viewer, const std::string& what) {
    // The first frame compiles the shaders.
    viewer.draw(Detail::Moving);
    std::vector<double> times(200);
    for (double& time : times) {
        viewer.cameras().orbit({5, 0});
        time = render::gpuMillisecondsOf([&] { viewer.draw(Detail::Moving); });
    }
    std::ranges::sort(times);
    printRow("Turning " + what + ", by a timer query", times);
}

Path temporaryFile(const std::string& ending) {
    return std::filesystem::temp_directory_path() / ("voxloom-benchmark-" + std::to_string(getpid()) + ending);
}

void showAlone(render::Viewer& viewer, const Path& file) {
    viewer.workspace().edit([](Scene& scene) {
        while (!scene.layers.empty()) {
            scene.remove(scene.layers.front().id);
        }
    });
    viewer.workspace().open({file});
    viewer.workspace().settle();
    if (viewer.workspace().scene().layers.empty()) {
        throw InputError(viewer.workspace().takeMessages().back().note.text);
    }
}

void showAlone(render::Viewer& viewer, const Volume& volume) {
    const auto file = temporaryFile(".nii");
    io::writeVolume(file, volume);
    showAlone(viewer, file);
    std::filesystem::remove(file);
}

} // namespace voxloom::test

int main(int argc, char** argv) try {
    using namespace voxloom;
    const test::Settings words(argv + 1, argv + argc);
    const auto sideAt = [&](std::size_t place, int usual) {
        return words.size() > place ? std::stoi(words[place]) : usual;
    };
    const auto from = [&](std::ptrdiff_t place) {
        return test::Settings(words.begin() + std::min(place, std::ssize(words)), words.end());
    };
    const auto path = !words.empty() && words.back() == "cpu" ? render::ComputePath::Cpu : render::ComputePath::Interop;
    // Each with the number of words that it needs.
    const std::map<std::string, std::pair<std::size_t, std::function<void()>>> parts{
        {"kernels", {2, [&] { test::timeTrackingKernels(words[1], from(2)); }}},
        {"window", {2, [&] { test::timeTrackingWindow(words[1], path); }}},
        {"view", {2, [&] { test::timeViewing(sideAt(1, 0), path); }}},
        {"job", {2, [&] { test::timeJob(words[1], words.size() > 2 ? words[2] : "", from(3)); }}},
        {"specimen", {3, [&] { test::writeSpecimen(words[1], sideAt(2, 0)); }}},
        {"large", {2, [&] { test::timeLargeVolume(words[1], path); }}},
        {"cone", {2, [&] { test::timeCones(sideAt(1, 0), path); }}},
        {"filter", {1, [&] { test::timeFiltering(sideAt(1, 512)); }}},
        {"label", {1, [&] { test::timeLabelling(sideAt(1, 512)); }}},
        {"segment", {1, [&] { test::timeSegmenting(sideAt(1, 512)); }}},
        {"trace", {2, [&] { test::timeTracing(words[1], sideAt(2, 512)); }}},
        {"reconstruct", {1, [&] { test::timeReconstructing(sideAt(1, 2048)); }}}};
    const auto part = parts.find(words.empty() ? "" : words.front());
    if (part == parts.end() || words.size() < part->second.first) {
        throw InputError(
            "Usage: voxloom_benchmark window DWI [cpu] | kernels FILE NAME=VALUE... | segment [SIDE] | "
            "job FILE [OPERATION NAME=VALUE...] | view SIDE [cpu] | label [SIDE] | filter [SIDE] | "
            "trace FOLDER [SIDE] | reconstruct [SIDE] | cone SIDE [cpu] | specimen STORE SIDE | large STORE [cpu]");
    }
    part->second.second();
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
