#include "core/scene/LayerState.h"

namespace voxloom {
namespace {

/// A volume as the CPU's kernels read it.
struct HostCopy {
    std::shared_ptr<Image> image;
    std::size_t bytes;
};
std::size_t footprint(const HostCopy& copy) {
    return copy.bytes;
}

} // namespace

std::shared_ptr<const Frame> Context::inputOf(const Layer& layer) const {
    const Layer& source = scene.at(layer.parent);
    const auto made = states.at(source.id)->madeFrame();
    return made ? made : stages.images().frame(source.file, source.recipe);
}

std::shared_ptr<Image> Context::imageOf(const Frame& frame) const {
    if (frame.resident) {
        return frame.resident;
    }
    if (stages.backend().device->isCuda()) {
        return storage.images().of(frame.volume);
    }
    const auto copy = [device = stages.backend().device, volume = frame.volume](const Progress& /*progress*/) {
        return HostCopy{device->makeImage(*volume), volume->grid.voxelCount() * sizeof(float)};
    };
    return stages.images().cache().get("floats", frame.key, copy)->image;
}

std::optional<track::Source> Context::sourceOf(const Layer& layer) const {
    const Layer* scan = &layer;
    while (scan != nullptr && scan->kind != LayerKind::Scan) {
        scan = scene.find(scan->parent);
    }
    if (const auto first = std::ranges::find(scene.layers, LayerKind::Scan, &Layer::kind);
        scan == nullptr && first != scene.layers.end()) {
        scan = &*first;
    }
    return scan != nullptr ? std::optional(track::Source{scan->file, scan->recipe}) : std::nullopt;
}

track::Roi Context::regionOf(const Layer& region) const {
    const Layer& lines = scene.at(region.parent);
    const auto source = sourceOf(lines);
    const track::Source tractogram{lines.file, lines.recipe};
    return stages.region(region.recipe, source ? &*source : nullptr,
                         lines.kind == LayerKind::Tractogram ? &tractogram : nullptr);
}

std::vector<track::Roi> Context::regionsOf(const Layer& lines) const {
    std::vector<track::Roi> regions;
    for (const auto& layer : scene.layers) {
        // A region that still waits for its image is not in force.
        if (layer.parent == lines.id && layer.visible &&
            (layer.recipe.text("shape") != "image" || layer.recipe.isSet("image"))) {
            regions.push_back(regionOf(layer));
        }
    }
    return regions;
}

ImageDrawing dressImage(const Layer& layer, const VolumePtr& volume, Range shown, LayerStatus& status) {
    const double span = shown.high - shown.low;
    Parameters& appearance = status.appearance = layer.appearance;
    appearance.setIfUnset("level", shown.low + span / 2).setIfUnset("window", std::max(span, 1e-30));
    status.ranges["level"] = shown;
    status.ranges["window"] = {span / 100, 2 * span};

    ImageDrawing image{.layer = layer.id,
                       .volume = volume,
                       .colourMap = appearance.choice<ColourMap>("colour-map"),
                       .range = {appearance.number("level") - appearance.number("window") / 2,
                                 appearance.number("level") + appearance.number("window") / 2},
                       .opacity = appearance.real("opacity")};
    image.smooth = appearance.flag("smooth") && image.colourMap != ColourMap::Labels;
    if (image.colourMap > ColourMap::Labels) {
        // In the order of the choices that follow labels.
        constexpr std::array<glm::vec3, 6> tints{
            {{1, 0, 0}, {0, 1, 0}, {0.1, 0.25, 1}, {0, 1, 1}, {1, 0, 1}, {1, 1, 0}}};
        image.tint = tints.at(appearance.choice<std::size_t>("colour-map") - static_cast<std::size_t>(ColourMap::Rgb));
        image.colourMap = ColourMap::Channel;
    }
    return image;
}

} // namespace voxloom
