// Counts a volume's regions with Voxloom's watershed, on the GPU if there is one.
//
//   count_regions VOLUME

#include "core/segment/Segmenter.h"
#include "core/segment/Tables.h"
#include "cuda/Cuda.h"

#include <iostream>

int main(int argc, char** argv) try {
    using namespace voxloom;
    const Path file = argc > 1 ? argv[1] : "demo:segment";
    const Backend backend = cuda::status().usable() ? cuda::backend() : hostBackend();

    Cache cache(ignoreProgress);
    const Images images(cache);
    const auto frame = images.frame(file, Parameters(imageParameters()));
    const Grid& grid = frame->volume->grid;

    Parameters recipe(segment::segmentParameters());
    recipe.set("preset", "nuclei");
    const auto request = segment::makeRequest(images, *frame, file, segment::withDefaults(recipe, grid));

    const auto image = backend.device->makeImage(*frame->volume);
    const auto labels = makeLabelImage(*backend.device, grid);
    segment::Segmenter segmenter(backend);
    std::cout << segmenter.update(request, *image, *labels, ignoreProgress).regions << '\n';
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
