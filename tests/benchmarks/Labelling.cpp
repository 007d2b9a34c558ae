#include "core/measure/Corrections.h"
#include "render/gl/OffscreenContext.h"
#include "tests/benchmarks/Benchmarks.h"
#include "tests/support/engine/Layers.h"
#include "tests/support/engine/Segmenting.h"

#include <random>

namespace voxloom::test {

void timeLabelling(int side) {
    const render::OffscreenContext context;
    render::Viewer viewer(render::OffscreenContext::loader(), render::ComputePath::Interop);
    Engine engine(viewer.path().backend.device->isCuda());
    const Volume volume = smoothNoise(engine, glm::ivec3(side), 6, 1);
    viewer.resize({1920, 1080}, 1);
    showAlone(viewer, volume);
    printHead(viewer.path());
    Workspace& workspace = viewer.workspace();
    const LayerId image = workspace.scene().selected;
    const auto change = [&](LayerId layer, const std::string& name, const Numbers& numbers) {
        workspace.edit([&](Scene& scene) { scene.at(layer).recipe.set(name, numbers); });
        workspace.settle();
        if (const auto& problem = workspace.status(layer).problem; !problem.empty()) {
            throw InputError(problem);
        }
    };

    // Each stroke is 30 dabs, whose classes are three ranges of the image's values.
    std::mt19937 random(1);
    Numbers painted;
    const double rim = quantileOfNonZero(volume.stored<float>(), 0.7);
    const auto addStroke = [&] {
        for (int dab = 0; dab < 30; ++dab) {
            const glm::ivec3 voxel = volume.grid.voxelAt(random() % volume.grid.voxelCount());
            const double value = volume.at(volume.grid.indexOf(voxel));
            painted.insert(painted.end(), {1.0 * voxel.x, 1.0 * voxel.y, 1.0 * voxel.z, 1.5, 2,
                                           value < 0 ? 1.0 : (value < rim ? 3.0 : 2.0)});
        }
    };
    LayerId layer = 0;
    workspace.edit([&](Scene& scene) { layer = scene.derive("classify", image); });
    std::vector<double> planes;
    printRow("From a stroke to the whole volume's probabilities", millisecondsOf(10, [&](int /*run*/) {
                 addStroke();
                 change(layer, "painted", painted);
                 planes.push_back(workspace.status(layer).milliseconds);
             }));
    std::ranges::sort(planes);
    printRow("of which training and the three slices", planes);
    printRow("The same, with new features", millisecondsOf(3, [&](int run) {
                 workspace.edit([&](Scene& scene) { scene.at(layer).recipe.set("diameter", 24.0 + run); });
                 workspace.settle();
             }));

    workspace.edit([&](Scene& scene) {
        scene.remove(layer);
        layer = scene.derive("measure", addChild(scene, "segment", image, {"threshold=1sigma"}));
    });
    Numbers corrections;
    printRow("A dab of the brush, drawn in four views", millisecondsOf(50, [&](int run) {
                 measure::Correction{.point = workspace.scene().cursor + glm::dvec3(run, 0, 0), .radius = 5}.appendTo(
                     corrections);
                 change(layer, "corrections", corrections);
                 viewer.draw(Detail::Moving);
                 render::Viewer::finish();
             }));
}

} // namespace voxloom::test
