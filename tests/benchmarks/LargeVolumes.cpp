#include "core/base/Text.h"
#include "core/compute/GpuMemory.h"
#include "core/compute/Parallel.h"
#include "core/image/Images.h"
#include "core/segment/Nuclei.h"
#include "render/gl/OffscreenContext.h"
#include "tests/benchmarks/Benchmarks.h"
#include "tests/support/engine/Layers.h"

#include <sys/resource.h>

#include <iostream>
#include <thread>

namespace voxloom::test {

void writeSpecimen(const Path& store, int side) {
    const Volume nuclei = segment::makeNuclei().volume;
    const glm::ivec3 tile = nuclei.grid.shape;
    Volume header{nuclei.grid, 1, DataType::UInt16};
    header.grid.shape = {side, side, side / 2};
    const glm::dvec3 half = glm::dvec3(header.grid.shape) / 2.0;
    const auto read = [&](const io::VoxelBox& box) {
        auto part = Volume::zeros({box[1] - box[0]}, 1, DataType::UInt16);
        const glm::ivec3 shape = part.grid.shape;
        const auto fill = [&](std::size_t row) {
            const glm::ivec3 first = box[0] + glm::ivec3(0, row % shape.y, row / shape.y);
            const glm::dvec3 place = glm::dvec3(first) / half - 1.0;
            const double reach = half.x * std::sqrt(std::max(0.5 - place.y * place.y - place.z * place.z, 0.0));
            const auto source =
                nuclei.stored<std::uint8_t>().subspan(nuclei.grid.indexOf(first % tile * glm::ivec3(0, 1, 1)));
            const auto target = part.stored<std::uint16_t>().subspan(row * shape.x);
            for (int x = std::max<int>(first.x, std::ceil(half.x - reach));
                 x < std::min<int>(box[1].x, std::floor(half.x + reach)); ++x) {
                target[x - first.x] = static_cast<std::uint16_t>(16 * source[x % tile.x]);
            }
        };
        parallelFor(static_cast<std::size_t>(shape.y) * shape.z, [&](std::size_t begin, std::size_t end) {
            for (std::size_t row = begin; row < end; ++row) {
                fill(row);
            }
        });
        return part;
    };
    io::writeByBoxes(store, {.volume = header}, {read, 0x1p32}, {});
}

void timeLargeVolume(const Path& store, render::ComputePath best) {
    using render::View;
    limitGpuMemory(6e9);
    const Stopwatch start;
    const render::OffscreenContext context;
    render::Viewer viewer(render::OffscreenContext::loader(), best);
    Workspace& workspace = viewer.workspace();
    const auto draw = [&](Detail detail) {
        workspace.advance(2);
        viewer.draw(detail);
        render::Viewer::finish();
    };
    viewer.resize({1920, 1080}, 1);
    const double untilViewer = start.milliseconds();
    workspace.open({store});
    while (viewer.drawList().images.empty() && start.seconds() < 100) {
        draw(Detail::Moving);
    }
    const double untilPicture = start.milliseconds();
    printHead(viewer.path());
    printRow("From the program's start to the first picture", {untilPicture});
    printRow("of which until OpenGL and CUDA are ready", {untilViewer});
    workspace.settle();

    // Into the specimen until a voxel is a pixel, and along a circle in it, at 60 frames a second.
    const Grid grid = workspace.grid().value();
    const Box bounds = grid.bounds();
    const double voxel = workspace.status(workspace.scene().selected).grid.value().smallestSpacing();
    std::vector<double> frames;
    std::vector<double> waits;
    for (int frame = 1; frame <= (best == render::ComputePath::Cpu ? 100 : 800); ++frame) {
        const Stopwatch stopwatch;
        const double angle = frame / 130.0;
        const glm::dvec3 place =
            bounds.centre() + 0.2 * (bounds.high - bounds.low) *
                                  glm::dvec3(std::sin(angle), 1 - std::cos(angle), std::sin(2 * angle)) *
                                  glm::dvec3(1, 0.7, 0.5);
        workspace.edit([&](Scene& scene) { scene.cursor = place; });
        for (const View view : render::allViews) {
            const auto projection = viewer.cameras().projection(view);
            const glm::dvec2 middle = projection.area.corner + projection.area.size / 2;
            viewer.cameras().pan(view, middle - glm::dvec2(projection.toPixel(place)));
            viewer.cameras().zoom(view, projection.pixelSize() > voxel ? 1.02 : 1, middle);
        }
        viewer.cameras().orbit({1, 0});
        draw(Detail::Moving);
        frames.push_back(stopwatch.milliseconds());
        std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(1000.0 / 60 - frames.back()));
        if (frame % 100 == 0) {
            const Stopwatch rest;
            do {
                draw(Detail::Still);
            } while (!viewer.areSlicesSharp() && rest.seconds() < 5);
            waits.push_back(rest.milliseconds());
        }
    }
    std::ranges::sort(frames);
    std::ranges::sort(waits);
    printRow("A frame of the flight", frames);
    printRow("From stopping until the slices are sharp", waits);
    printRow("The longest of those", {waits.back()});

    printFrameTime(viewer, "the volume from there");
    LayerId segments = 0;
    workspace.edit([&](Scene& scene) { segments = addChild(scene, "segment", scene.selected); });
    printRow("A threshold slider on the cube", millisecondsOf(best == render::ComputePath::Cpu ? 1 : 100, [&](int run) {
                 workspace.edit([&](Scene& scene) { scene.at(segments).recipe.set("threshold", 1000.0 + run); });
                 workspace.settle();
                 render::Viewer::finish();
             }));
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    std::cout << "\nThe cube has " << workspace.status(segments).grid.value().voxelCount() << " voxels. At most "
              << static_cast<double>(usage.ru_maxrss) / 0x1p20 // NOLINT(*-union-access)
              << " GiB of the host and " << static_cast<double>(peakGpuBytes()) / 0x1p30 << " GiB of the GPU. "
              << workspace.status(segments).problem << join(viewer.takeWarnings(), " ") << '\n';
}

} // namespace voxloom::test
