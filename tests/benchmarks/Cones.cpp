#include "core/base/Text.h"
#include "core/reconstruct/PlanCache.h"
#include "core/reconstruct/Tables.h"
#include "render/gl/OffscreenContext.h"
#include "tests/benchmarks/Benchmarks.h"
#include "tests/support/engine/Tomography.h"

#include <iostream>

namespace voxloom::test {
namespace {

/// With the sinograms on the device.
void timeConeKernels(const Backend& backend, const Source& source,
                     const std::function<double(const Volume&)>& errorOf) {
    using namespace reconstruct;
    Cache cache(ignoreProgress);
    const PlannedScan planned = planIn(cache, backend, source, false);
    Plan plan = *planned.plan;
    const auto chain = backend.makeChain(backend.device);
    Chain::Job job{slabIn(cache, planned, {0, plan.grid.shape.z}), nullptr, {.shape = plan.grid.shape}};
    DeviceArray<float> result(*backend.device);
    printRow("FDK, with its filter", millisecondsOf(1, [&](int /*run*/) {
                 // Another filter is no other work, but has the rows filtered again.
                 plan.filtering.cutOff = std::nextafter(plan.filtering.cutOff, 2.0F);
                 job.plan = std::make_shared<const Plan>(plan);
                 chain->run(job, {result.resize(job.block.voxelCount()), 0, job.block.shape}, ignoreProgress);
                 backend.device->finish();
             }));
    auto volume = Volume::zeros({{glm::ivec2(plan.grid.shape), 1}});
    backend.device->download(volume.bytes.data(), result.data() + plan.grid.indexOf({0, 0, plan.grid.shape.z / 2}),
                             volume.bytes.size());
    std::cout << "| The error of its middle slice, in % | " << 100 * errorOf(volume) << " | |\n";

    plan.iteration = {Method::Sirt, 100};
    job.plan = std::make_shared<const Plan>(plan);
    std::vector<double> times;
    for (int count = 1; count <= 2; ++count) {
        const Stopwatch stopwatch;
        job.iterations = count;
        chain->iterate(job, ignoreProgress);
        backend.device->finish();
        times = {stopwatch.milliseconds()};
    }
    printRow("An iteration of SIRT, on " + std::to_string(plan.solvedFor(job.block).shape.z) + " slices", times);
}

} // namespace

void timeCones(int side, render::ComputePath best) {
    const render::OffscreenContext context;
    render::Viewer viewer(render::OffscreenContext::loader(), best);
    Workspace& workspace = viewer.workspace();
    viewer.resize({1920, 1080}, 1);
    printHead(viewer.path());
    const Spheres spheres = nestedSpheres(0.4 * side);
    const Scanner scanner{{side, side}, evenAngles(side, 360.0 / side), 4.0 * side};
    const Path file = temporaryFile(".mrc");
    io::writeVolume(file, scanner.scan(spheres));
    const double centre = (side - 1) / 2.0;
    const auto recipe =
        parametersOf(reconstruct::reconstructParameters(),
                     scanner.settings() + Settings{"layout=projections", "center=" + numberText(centre)});
    timeConeKernels(workspace.backend(), {file, recipe},
                    [&](const Volume& slice) { return Scanner{{side, 1}}.errorOf(slice, spheres, 0); });

    workspace.openAs({file, "reconstruct", recipe});
    workspace.settle();
    for (const auto& slider :
         {std::pair{"center", centre}, {"tilt", 0.0}, {"middle-row", centre}, {"source-object", 100.0}}) {
        printRow(std::string("A move of the slider of --") + slider.first + ", drawn at 1080p",
                 millisecondsOf(20, [&](int run) {
                     const auto before = workspace.status(workspace.scene().selected).key;
                     workspace.edit([&](Scene& scene) {
                         scene.at(scene.selected).recipe.set(slider.first, slider.second + 0.01 * (run + 1));
                     });
                     const auto isShown = [&] {
                         const LayerStatus& status = workspace.status(workspace.scene().selected);
                         return (status.key != before && status.image) || workspace.isSettled();
                     };
                     do {
                         workspace.advance(2);
                     } while (!isShown());
                     viewer.draw(Detail::Moving);
                     render::Viewer::finish();
                 }));
    }
    std::cout << workspace.status(workspace.scene().selected).problem << '\n';
    std::filesystem::remove(file);
}

} // namespace voxloom::test
