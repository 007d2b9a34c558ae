#include "tests/support/engine/Layers.h"

#include "core/pipeline/ImageTask.h"

#include <thread>

namespace voxloom::test {
namespace {

class HeldTask : public ImageTask {
    ImagePlan plan(Job& job, Parameters& /*recipe*/) override { return {{job.input->volume->grid}, 1e30}; }

    void compute(Job& job, Parameters& /*recipe*/, const ImageView& input, const CanvasView& output) override {
        ++gate().entries;
        while (!gate().isOpen) {
            if (gate().isHeard) {
                job.progress("Holding", 0.5);
            }
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
        job.backend.images->copy(input, {0, 0, 0}, output);
    }
};

} // namespace

LayerId addChild(Scene& scene, const std::string& operation, LayerId parent, const Settings& settings) {
    Layer layer = makeLayer(operation, operation, parent);
    layer.recipe = parametersOf(layer.recipe.table(), settings);
    return scene.add(std::move(layer));
}

LayerId addFile(Scene& scene, const std::string& operation, const Path& file, const Settings& settings) {
    const LayerId id = addChild(scene, operation, 0, settings);
    scene.at(id).file = file;
    return id;
}

HostData resultOf(Workspace& workspace, LayerId layer) {
    HostData result;
    std::exception_ptr failure;
    workspace.settle();
    workspace.fetch(layer, Fetch::Data, [&](const HostData& data, const std::exception_ptr& thrown) {
        result = data;
        failure = thrown;
    });
    workspace.settle();
    if (failure) {
        std::rethrow_exception(failure);
    }
    return result;
}

Volume imageOf(const Backend& backend, const Scene& scene, LayerId layer) {
    PlainStorage storage(backend.device);
    Workspace workspace(backend, storage);
    workspace.replace(scene);
    return *imageFrom(resultOf(workspace, layer));
}

Gate& gate() {
    static Gate only;
    return only;
}

LayerId addHeld(Scene& scene, LayerId parent) {
    static const Operation held{.name = "held", .input = DataKind::Image, .makeTask = taskOf<HeldTask>};
    Layer layer = makeLayer("crop", "Held", parent);
    layer.operation = &held;
    layer.recipe = {};
    return scene.add(std::move(layer));
}

} // namespace voxloom::test
