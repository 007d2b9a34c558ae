#include "core/base/Text.h"
#include "core/io/image/SliceWriter.h"
#include "core/reconstruct/Tables.h"
#include "render/gl/OffscreenContext.h"
#include "tests/benchmarks/Baselines.h"
#include "tests/benchmarks/Benchmarks.h"
#include "tests/support/engine/Tomography.h"

#include <iostream>

namespace voxloom::test {
namespace {

using namespace reconstruct;

constexpr int slices = 16;

/// A smooth phantom, each slice denser than the last.
void writeScan(const Path& file, int side) {
    const auto sinogram =
        sinogramOf(softBlobs(0.45 * side), side, evenAngles(side, 180.0 / side), std::floor(side / 2.0));
    const auto writer = io::openSliceWriter(file, {{{side, side, slices}}}, {});
    for (int slice = 0; slice < slices; ++slice) {
        auto values = sinogram.frame();
        std::ranges::transform(values, values.begin(),
                               [&](float value) { return value * static_cast<float>(slices + slice) / slices; });
        writer->append(std::as_bytes(std::span(values)));
    }
    writer->commit();
}

class ChainBenchmark {
public:
    ChainBenchmark(const Backend& backend, const Projections& scan, const Parameters& recipe)
        : device_(backend.device), chain_(backend.makeChain(device_)), result_(*device_),
          job_{std::make_shared<const Slab>(scan.read({0, slices}, 1)),
               std::make_shared<const Plan>(planOf(scan, {}, recipe))} {}

    /// For each slice, from sinograms on the device: padding, filtering and the method.
    double time(bool isFourier, Volume& volume) {
        job_.block = {glm::ivec3(0), job_.plan->grid.shape};
        job_.isFourier = isFourier;
        // Only the last batch of filtered rows is kept, so that each run filters all again.
        const auto times = millisecondsOf(15, [&](int /*run*/) { run(); });
        volume = Volume::zeros({job_.block.shape});
        result_.copyTo(volume.stored<float>().data());
        return times.at(times.size() / 2) / slices;
    }

    /// Without the filter, which it is given for nothing.
    double timeBaseline([[maybe_unused]] Volume& slice) {
#ifdef VOXLOOM_BASELINES
        const Plan& plan = *job_.plan;
        job_.shown = Shown::Filtered;
        job_.block = {glm::ivec3(0), {plan.detector.x, 1, plan.detector.z}};
        run();
        auto views = plan.views;
        for (auto& view : views) {
            view.middle -= static_cast<float>(marginOf(plan.filtering.length, plan.detector.x));
        }
        std::vector<double> times;
        slice = backprojectByFetching(*device_, result_.toHost(), views, plan.detector.x, [&](const auto& launch) {
            times = millisecondsOf(30, [&](int /*run*/) { launch(); });
        });
        return times.at(times.size() / 2);
#else
        throw DeviceError("The baseline needs a build with CUDA.");
#endif
    }

private:
    void run() {
        chain_->run(job_, {result_.resize(job_.block.voxelCount()), 0, job_.block.shape}, ignoreProgress);
        device_->finish();
    }

    std::shared_ptr<Device> device_;
    std::unique_ptr<Chain> chain_;
    DeviceArray<float> result_;
    Chain::Job job_;
};

/// From the edit until the GPU has drawn the three planes.
void timeSlider(render::Viewer& viewer, const Path& file, const Parameters& recipe) {
    Workspace& workspace = viewer.workspace();
    workspace.openAs({file, "reconstruct", recipe});
    workspace.settle();
    const double centre = workspace.status(workspace.scene().selected).recipe.number("center");
    printRow("A move of the centre's slider, drawn at 1080p", millisecondsOf(200, [&](int run) {
                 workspace.edit(
                     [&](Scene& scene) { scene.at(scene.selected).recipe.set("center", centre + 0.01 * (run + 1)); });
                 workspace.advance(12);
                 viewer.draw(Detail::Moving);
                 render::Viewer::finish();
             }));
    printRow("of which the planes, in the last run", {workspace.status(workspace.scene().selected).milliseconds});
}

} // namespace

void timeReconstructing(int side) {
    const render::OffscreenContext context;
    render::Viewer viewer(render::OffscreenContext::loader(), render::ComputePath::Interop);
    viewer.resize({1920, 1080}, 1);
    printHead(viewer.path());
    const Path file = temporaryFile("-sinograms.mrc");
    writeScan(file, side);
    const auto recipe = parametersOf(
        reconstructParameters(), {"angles=0:" + numberText(180 - 180.0 / side), "center=" + std::to_string(side / 2)});
    ChainBenchmark chain(viewer.workspace().backend(), Projections(file, recipe), recipe);
    timeSlider(viewer, file, recipe);
    std::filesystem::remove(file);

    Volume direct;
    Volume fourier;
    Volume fetched;
    const double directTime = chain.time(false, direct);
    printRow("Direct, with filtering, a slice", {directTime});
    printRow("Fourier, with filtering, a slice", {chain.time(true, fourier)});
    const double baselineTime = chain.timeBaseline(fetched);
    printRow("The baseline, without filtering, a slice", {baselineTime});
    const auto directAt = [&](glm::dvec2 place) {
        return direct.at(direct.grid.indexOf(glm::ivec3(place, 0) + glm::ivec3(side / 2, side / 2, 0)));
    };
    std::cout << "\nThe direct method is " << baselineTime / directTime
              << " times as fast as the baseline.\nRelative differences from it: the Fourier method "
              << numberText(differenceOf(fourier, direct), 2) << ", the baseline "
              << numberText(errorOf(fetched, directAt, 0.49 * side), 2) << ", the phantom "
              << numberText(
                     errorOf(
                         direct,
                         [phantom = softBlobs(0.45 * side)](glm::dvec2 place) { return valueAt(phantom, place); },
                         0.49 * side),
                     2)
              << '\n';
}

} // namespace voxloom::test
