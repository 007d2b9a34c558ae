#include "core/base/Text.h"
#include "render/gl/OffscreenContext.h"
#include "tests/benchmarks/Benchmarks.h"
#include "tests/support/engine/Layers.h"
#include "tests/support/engine/Segmenting.h"

#include <iostream>

namespace voxloom::test {

void timeFiltering(int side) {
    const render::OffscreenContext context;
    render::Viewer viewer(render::OffscreenContext::loader(), render::ComputePath::Interop);
    Engine engine(true);
    viewer.resize({1920, 1080}, 1);
    showAlone(viewer, smoothNoise(engine, glm::ivec3(side), 2, 1));
    printHead(viewer.path());
    Workspace& workspace = viewer.workspace();
    Device& device = *workspace.backend().device;
    LayerId filter = 0;
    workspace.edit([&](Scene& scene) { filter = scene.derive("filter", scene.selected); });
    std::uint64_t mostBytes = 0;
    const auto drag = [&](const std::string& what, LayerId layer, const std::function<Settings(int)>& settingsOf) {
        workspace.beginGesture();
        printRow(what, millisecondsOf(10, [&](int run) {
                     const auto before = device.downloadedBytes();
                     workspace.edit([&](Scene& scene) {
                         scene.at(layer).recipe = parametersOf(scene.at(layer).recipe.table(), settingsOf(run));
                     });
                     workspace.settle();
                     device.finish();
                     mostBytes = std::max(mostBytes, device.downloadedBytes() - before);
                 }));
        workspace.endGesture();
        if (const auto messages = workspace.takeMessages(); !messages.empty()) {
            throw InputError(messages.front().note.text);
        }
    };
    for (const auto& [method, name, value] : {std::tuple<std::string, std::string, double>{"median", "size", 1},
                                              {"median", "size", 2},
                                              {"background", "size", 20},
                                              {"gradient", "size", 1},
                                              {"distance", "low", 0},
                                              {"tubeness", "size", 2},
                                              {"threshold", "low", 0},
                                              {"local-threshold", "size", 8},
                                              {"resample", "size", 1.5},
                                              {"gaussian", "size", 2}}) {
        drag(join({method, "with", name, valueText(value)}, " "), filter,
             [&](int run) { return Settings{"method=" + method, name + "=" + std::to_string(value + 1e-5 * run)}; });
    }
    workspace.edit([&](Scene& scene) { addChild(scene, "segment", filter); });
    drag("That Gaussian, with a watershed of its result", filter,
         [](int run) { return Settings{"size=" + std::to_string(2 + 1e-3 * run)}; });
    LayerId crop = 0;
    workspace.edit([&](Scene& scene) { crop = scene.derive("crop", scene.layers.front().id); });
    drag("A face of a crop", crop, [](int run) { return Settings{"box=" + std::to_string(run) + ":,:,:"}; });
    std::cout << "\nAt most " << mostBytes << " bytes crossed to the host for an edit.\n";
}

} // namespace voxloom::test
