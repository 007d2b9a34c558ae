#include "core/pipeline/ImageTask.h"

namespace voxloom {
namespace {

ParameterTable cropParameters() {
    static const std::vector<Parameter> table{{.name = "box",
                                               .label = "Box",
                                               .type = ValueType::VoxelBox,
                                               .automatic = "the whole image",
                                               .help = "The voxels that are kept, counted from 0 and without the upper "
                                                       "ends. An end that is left out is the image's."}};
    return table;
}

class CropTask : public ImageTask {
public:
    /// From the stored voxels where they are on the host, as floats cannot hold every type.
    HostData fetch(Job& job, Fetch part) override {
        const Volume& input = *job.input->volume;
        if (job.input->resident) {
            return ImageTask::fetch(job, part);
        }
        const Grid& grid = job.result.grid.value();
        auto volume = std::make_shared<Volume>(Volume{grid, 1, input.type, input.slope, input.intercept});
        const std::size_t size = sizeOf(input.type);
        volume->bytes.resize(grid.voxelCount() * size);
        for (std::size_t first = 0; first < grid.voxelCount(); first += grid.shape.x) {
            std::copy_n(&input.bytes[input.grid.indexOf(corner_ + grid.voxelAt(first)) * size], grid.shape.x * size,
                        &volume->bytes[first * size]);
        }
        return {grid, volume};
    }

private:
    ImagePlan plan(Job& job, Parameters& recipe) override {
        Grid grid = job.input->volume->grid;
        const auto [from, to] = voxelBoxIn(recipe.text("box"), grid.shape);
        const auto ends = [&](int axis) { return std::to_string(from[axis]) + ":" + std::to_string(to[axis]); };
        recipe.setIfUnset("box", ends(0) + "," + ends(1) + "," + ends(2));
        corner_ = from;
        grid.voxelToWorld[3] = glm::dvec4(grid.toWorld(from), 1);
        grid.shape = to - from;
        return {headerLike(*job.input->volume, grid), 2 * static_cast<double>(grid.voxelCount()), true};
    }

    void compute(Job& job, Parameters& /*recipe*/, const ImageView& input, const CanvasView& output) override {
        job.backend.images->copy(input, corner_, output);
    }

    glm::ivec3 corner_{0};
};

} // namespace

Operation cropOperation() {
    return {.name = "crop",
            .input = DataKind::Image,
            .parameters = cropParameters(),
            .makeTask = taskOf<CropTask>,
            .command = {.summary = "Cut a box of voxels out of an image, and keep its place in the world."},
            .title = "Crop",
            .layerName = "Cropped"};
}

} // namespace voxloom
