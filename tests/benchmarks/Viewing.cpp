#include "render/gl/OffscreenContext.h"
#include "tests/benchmarks/Benchmarks.h"
#include "tests/support/engine/Segmenting.h"

namespace voxloom::test {

void timeViewing(int side, render::ComputePath best) {
    const render::OffscreenContext context;
    render::Viewer viewer(render::OffscreenContext::loader(), best);
    Engine engine(best != render::ComputePath::Cpu);
    viewer.resize({1920, 1080}, 1);
    showAlone(viewer, smoothNoise(engine, glm::ivec3(side), 2, 1));
    viewer.workspace().edit([](Scene& scene) { scene.view.set("shadows", true); });
    viewer.workspace().settle();
    printHead(viewer.path());
    const auto turn = [&](Detail detail) {
        viewer.cameras().orbit({5, 0});
        for (viewer.draw(detail); viewer.isRefining();) {
            viewer.draw(detail);
        }
        render::Viewer::finish();
    };
    printRow("Turning the composite", millisecondsOf(100, [&](int /*run*/) { turn(Detail::Moving); }));
    printRow("From rest until the shadows have converged",
             millisecondsOf(1, [&](int /*run*/) { turn(Detail::Still); }));
}

} // namespace voxloom::test
