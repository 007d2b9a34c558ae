#include "core/base/Text.h"
#include "core/compute/GpuMemory.h"
#include "render/gl/OffscreenContext.h"
#include "tests/benchmarks/Benchmarks.h"
#include "tests/support/engine/Layers.h"

#include <iostream>

namespace voxloom::test {

void timeJob(const Path& file, const std::string& operation, const Settings& settings) {
    const Stopwatch stopwatch;
    const render::OffscreenContext context;
    render::Viewer viewer(render::OffscreenContext::loader(), render::ComputePath::Interop);
    Workspace& workspace = viewer.workspace();
    viewer.resize({1920, 1080}, 1);
    if (operation == "reconstruct") {
        workspace.openAs({file, operation, parametersOf(operationNamed(operation).parameters, settings)});
    } else {
        showAlone(viewer, file);
        if (!operation.empty()) {
            viewer.draw(Detail::Still);
            workspace.edit(
                [&](Scene& scene) { scene.selected = addChild(scene, operation, scene.selected, settings); });
        }
    }
    workspace.settle();
    viewer.draw(Detail::Still);
    render::Viewer::finish();
    const LayerStatus& status = workspace.status(workspace.scene().selected);
    if (!status.problem.empty()) {
        throw InputError(file, status.problem);
    }
    std::cout << "| " << file.filename().string() << ' ' << operation << " | " << viewer.path().name() << " | "
              << numberText(stopwatch.seconds(), 2) << " | "
              << numberText(static_cast<double>(peakGpuBytes()) / 0x1p30, 2) << " | " << status.summary << ' '
              << join(viewer.takeWarnings(), " ") << " |\n";
}

} // namespace voxloom::test
