#include "core/base/Text.h"
#include "core/io/image/VolumeFormats.h"
#include "core/scene/LayerState.h"

namespace voxloom {
namespace {

/// `divide` is the share of the window at which objects begin.
Numbers presetCurve(const std::string& preset, double divide) {
    const auto at = [](double share) { return std::round(100 * std::clamp(share, 0.0, 1.0)) / 100; };
    if (preset == "dark") {
        return {0, 0.8, at(0.7 * divide), 0.4, at(divide), 0, 1, 0};
    }
    if (preset == "haze") {
        return {0, 0, at(0.4 * divide), 0, 1, 0.15};
    }
    if (preset == "shell") {
        return {0, 0, at(divide - 0.07), 0, at(divide), 0.4, at(divide + 0.07), 0, 1, 0};
    }
    if (preset == "densest") {
        return {0, 0, at(0.7 + 0.3 * divide), 0, 1, 1};
    }
    return {0, 0, at(0.85 * divide), 0, at(0.25 + 0.75 * divide), 0.5, 1, 0.9};
}

std::string usualRendering(const Layer& layer, const Scene& scene, const Grid& grid) {
    const Layer& first =
        *std::ranges::find_if(scene.layers, [](const Layer& other) { return other.kind <= LayerKind::Scan; });
    const bool segmented = std::ranges::any_of(scene.layers, [&](const Layer& other) {
        return other.kind == LayerKind::Segments && other.visible && scene.at(other.parent).file == layer.file;
    });
    const bool tracts = std::ranges::any_of(scene.layers, &Layer::hasLines);
    if (segmented || tracts || first.file != layer.file || std::min({grid.shape.x, grid.shape.y, grid.shape.z}) == 1) {
        return "none";
    }
    if (std::ranges::any_of(scene.layers, [](const Layer& other) { return other.hasNetwork() && other.visible; })) {
        return "maximum";
    }
    return grid.unit == "Å" ? "isosurface" : "composite";
}

/// A density map floats in a wide empty box, which the cameras should not frame.
Box focusOf(const Frame& frame) {
    constexpr int samples = 40;
    const Grid& grid = frame.volume->grid;
    const Box whole = grid.bounds();
    glm::dvec3 reach(0);
    for (int sample = 0; grid.unit == "Å" && sample < samples * samples * samples; ++sample) {
        const glm::ivec3 voxel = glm::dvec3(sample % samples, sample / samples % samples, sample / samples / samples) *
                                 glm::dvec3(grid.shape) / double{samples};
        if (frame.volume->at(grid.indexOf(voxel)) > frame.summary.divide) {
            reach = glm::max(reach, glm::abs(grid.toWorld(voxel) - whole.centre()));
        }
    }
    const double half = 1.1 * std::max({reach.x, reach.y, reach.z});
    return half > 0 ? Box{glm::max(whole.low, whole.centre() - half), glm::min(whole.high, whole.centre() + half)}
                    : whole;
}

class VolumeState : public LayerState {
public:
    bool update(const Layer& layer, const Context& context) override {
        status.geometry.grid = context.stages.images().asStored(layer.file, layer.recipe)->volume.grid;
        const auto file = context.stages.images().file(layer.file, layer.recipe);
        const int times = file->volume.frames / file->channels;
        status.ranges["channel"] = {0, file->channels - 1.0};
        status.ranges["time"] = {0, times - 1.0};
        const auto frame = context.stages.images().frame(layer.file, layer.recipe);
        const Grid& grid = frame->volume->grid;
        if (!status.grid || !status.grid->matches(grid)) {
            status.focus = focusOf(*frame);
        }
        status.grid = grid;
        describe(layer, grid);
        status.notes = file->notes;
        // The workspace has raised the warnings already, when the file was opened.
        for (auto& note : status.notes) {
            note.isWarning = false;
        }

        if (layer.recipe.isSet("affine")) {
            status.notes.push_back(
                {"It is put with the other layers: in their unit, or voxel for voxel on one of its shape."});
        }
        image_ = dressVolume(layer, context.scene, *frame, image_, status);
        return false;
    }

    void draw(const Layer& /*layer*/, const Scene& /*scene*/, DrawList& drawList) const override {
        if (image_.volume) {
            drawList.images.push_back(image_);
        }
    }

private:
    /// Shows the panel the file's own geometry, and leaves it no layout to set unless the file is raw.
    void describe(const Layer& layer, const Grid& grid) {
        auto sizes = numbersOf(grid.spacing());
        for (double& size : sizes) {
            size = parseNumber(numberText(size, 5)).value_or(size);
        }
        status.recipe = layer.recipe;
        status.recipe.setIfUnset("spacing", sizes);
        if (const auto unit = io::asciiUnit(grid.unit);
            std::ranges::count(layer.recipe.describe("unit").choices, unit) > 0) {
            status.recipe.setIfUnset("unit", unit);
        }
        for (const auto& row : layer.recipe.table()) {
            if (row.name.starts_with("raw-") && !layer.recipe.isSet("raw-shape")) {
                status.ranges[row.name] = {0, 0};
            }
        }
    }

    ImageDrawing image_;
};

} // namespace

ImageDrawing dressVolume(const Layer& layer, const Scene& scene, const Frame& frame, const ImageDrawing& earlier,
                         LayerStatus& status) {
    const Summary& summary = frame.summary;
    ImageDrawing image = dressImage(layer, frame.volume, summary.display, status);
    if (earlier.volume != image.volume || earlier.range != image.range) {
        status.histogram = summary.histogram(image.range, 96);
    }
    const double divide = (summary.divide - summary.display.low) / (summary.display.high - summary.display.low);
    const bool aroundModel = std::ranges::any_of(
        scene.layers, [](const Layer& other) { return other.kind == LayerKind::Model && other.visible; });
    Parameters& appearance = status.appearance;
    appearance.setIfUnset("rendering", usualRendering(layer, scene, frame.volume->grid))
        .setIfUnset("transfer", presetCurve(appearance.text("transfer-preset"), divide))
        .setIfUnset("surface-level", std::clamp(summary.divide, Range{}.low, Range{}.high))
        .setIfUnset("surface-opacity", aroundModel ? 0.4 : 1.0);
    status.ranges["transfer"] = image.range;
    status.ranges["surface-level"] = summary.whole;
    image.rendering = appearance.choice<Rendering>("rendering");
    image.transfer = appearance.numbers("transfer");
    image.surfaceLevel = appearance.real("surface-level");
    image.surfaceOpacity = appearance.real("surface-opacity");
    return image;
}

std::unique_ptr<LayerState> makeVolumeState() {
    return std::make_unique<VolumeState>();
}

} // namespace voxloom
