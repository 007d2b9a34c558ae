#include "core/scene/Drawing.h"

#include "core/base/Text.h"
#include "core/data/Brush.h"
#include "core/data/Colours.h"
#include "core/io/InputFile.h"
#include "core/scene/Dependencies.h"
#include "core/scene/Slicing.h"

namespace voxloom {
namespace {

/// Within the parameter's limits, as no value of the data may keep the other layers from being drawn.
void decide(Parameters& appearance, const std::string& name, double value) {
    const Range limits = appearance.describe(name).limits;
    appearance.setIfUnset(name, std::clamp(std::isnan(value) ? 0 : value, limits.low, limits.high));
}

std::optional<Box> cropOf(const Parameters& view, const Box& whole) {
    Box box;
    for (int axis = 0; axis < 3; ++axis) {
        const auto face = [&](const char* end) {
            return std::lerp(whole.low[axis], whole.high[axis],
                             view.number(std::string("crop-") + std::string_view("xyz").at(axis) + end) / 100);
        };
        std::tie(box.low[axis], box.high[axis]) = std::minmax({face("-from"), face("-to")});
    }
    return box != whole ? std::optional(box) : std::nullopt;
}

/// Faint, middle and dense.
const std::map<std::string, std::array<Numbers, 3>>& presetColours() {
    static const std::map<std::string, std::array<Numbers, 3>> colours{
        {"bone", {{{0.78, 0.48, 0.34}, {0.96, 0.88, 0.74}, {1, 0.98, 0.94}}}},
        {"vessels", {{{0.62, 0.06, 0.06}, {0.95, 0.3, 0.2}, {1, 0.88, 0.72}}}},
        {"fluorescence", {{{0.02, 0.42, 0.3}, {0.3, 0.92, 0.35}, {0.92, 1, 0.8}}}},
        {"density", {{{0.36, 0.58, 0.86}, {0.78, 0.86, 0.95}, {1, 0.86, 0.5}}}}};
    return colours;
}

/// `divide` is the share of the window at which objects begin.
Numbers presetCurve(const std::string& preset, double divide, Range window, Range values) {
    const auto at = [](double share) { return share > 0 ? std::round(100 * std::min(share, 1.0)) / 100 : 0; };
    if (preset == "bone" || preset == "vessels") {
        // In a CT, Otsu's threshold only parts the body from the air.
        const bool isCt = values.low <= -900 && values.high > 300;
        const double start = isCt ? ((preset == "bone" ? 180 : 120) - window.low) / (window.high - window.low) : divide;
        return {0, 0, at(start), 0, at(0.25 + 0.75 * at(start)), 0.8, 1, 0.98};
    }
    if (preset == "fluorescence") {
        return {0, 0, at(0.5 * divide), 0, at(divide), 0.08, 1, 0.7};
    }
    if (preset == "density") {
        return {0, 0, at(divide), 0, at(divide + 0.08), 0.9, 1, 0.98};
    }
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
    const Layer& first = *std::ranges::find_if(scene.layers, &Layer::hasVoxels);
    const Path& file = scene.rootOf(layer).file;
    const bool segmented = std::ranges::any_of(scene.layers, [&](const Layer& other) {
        return other.hasLabels() && other.visible && scene.rootOf(other).file == file;
    });
    const bool tracts = std::ranges::any_of(scene.layers, &Layer::hasLines);
    if (segmented || tracts || first.file != file || std::min({grid.shape.x, grid.shape.y, grid.shape.z}) == 1) {
        return "none";
    }
    if (std::ranges::any_of(scene.layers, [](const Layer& other) { return other.hasNetwork() && other.visible; })) {
        return "maximum";
    }
    return grid.unit == "Å" ? "isosurface" : "composite";
}

/// Decides the level and the window where the layer leaves them open.
ImageDrawing inSlices(const Layer& layer, const ShownImage& shown, LayerStatus& status) {
    const Range range = shown.summary.display;
    const double span = range.high - range.low;
    Parameters& appearance = status.appearance;
    if (const auto preset = appearance.has("ct-window") ? appearance.choice<std::size_t>("ct-window") : 0; preset > 0) {
        constexpr std::array<glm::dvec2, 5> windows{{{40, 80}, {40, 400}, {-600, 1500}, {300, 600}, {400, 1800}}};
        appearance.setIfUnset("level", windows.at(preset - 1).x).setIfUnset("window", windows.at(preset - 1).y);
    }
    decide(appearance, "level", range.low + span / 2);
    decide(appearance, "window", span);
    status.ranges["level"] = range;
    status.ranges["window"] = {span / 100, 2 * span};
    const double half = appearance.number("window") / 2;
    ImageDrawing image{.layer = layer.id,
                       .volume = shown.volume,
                       .colourMap = appearance.choice<ColourMap>("colour-map"),
                       .range = {appearance.number("level") - half, appearance.number("level") + half},
                       .gamma = appearance.real("gamma"),
                       .opacity = appearance.real("opacity"),
                       .blend = appearance.choice<Blend>("blend")};
    image.smooth = appearance.flag("smooth") && (shown.isRgb || image.colourMap != ColourMap::Labels);
    image.finer = shown.finer && appearance.get("refine") == Value(true) ? shown.finer : nullptr;
    if (shown.isRgb) {
        image.colourMap = ColourMap::Rgb;
    } else if (image.colourMap > ColourMap::Labels) {
        // In the order of the choices that follow labels.
        constexpr std::array<glm::vec3, 6> tints{
            {{1, 0, 0}, {0, 1, 0}, {0.1, 0.25, 1}, {0, 1, 1}, {1, 0, 1}, {1, 1, 0}}};
        image.tint = tints.at(appearance.choice<std::size_t>("colour-map") - static_cast<std::size_t>(ColourMap::Rgb));
        image.colourMap = ColourMap::Channel;
    }
    return image;
}

void addRendering(const Layer& layer, const Scene& scene, const ShownImage& shown, LayerStatus& status) {
    const Summary& summary = shown.summary;
    ImageDrawing& image = status.drawing;
    status.histogram = summary.histogram(image.range, 96);
    const double divide = (summary.divide - summary.display.low) / (summary.display.high - summary.display.low);
    const bool aroundModel = std::ranges::any_of(
        scene.layers, [](const Layer& other) { return other.kind() == DataKind::AtomicModel && other.visible; });
    Parameters& appearance = status.appearance;
    appearance.setIfUnset("rendering", usualRendering(layer, scene, shown.volume->grid))
        .setIfUnset("transfer", presetCurve(appearance.text("transfer-preset"), divide, image.range, summary.whole))
        .setIfUnset("surface-opacity", aroundModel ? 0.4 : 1.0);
    decide(appearance, "surface-level", summary.divide);
    const auto preset = presetColours().find(appearance.text("transfer-preset"));
    const bool isComposite = appearance.text("rendering") == "composite";
    appearance.setIfUnset("own-colours", isComposite && preset != presetColours().end());
    const auto& usual = preset != presetColours().end() ? preset->second : presetColours().at("bone");
    appearance.setIfUnset("faint-colour", usual[0])
        .setIfUnset("middle-colour", usual[1])
        .setIfUnset("dense-colour", usual[2]);
    if (isComposite && appearance.flag("own-colours")) {
        image.ownColours = {pointOf(appearance.numbers("faint-colour")), pointOf(appearance.numbers("middle-colour")),
                            pointOf(appearance.numbers("dense-colour"))};
    }
    status.ranges["transfer"] = image.range;
    status.ranges["surface-level"] = summary.whole;
    // Rays would pass through old slices and new.
    image.rendering = shown.isPartial || shown.isStage ? Rendering::None : appearance.choice<Rendering>("rendering");
    image.transfer = appearance.numbers("transfer");
    image.surfaceLevel = appearance.real("surface-level");
    image.surfaceOpacity = appearance.real("surface-opacity");
}

void addImage(const LayerStatus& status, DrawList& list) {
    if (status.image) {
        Range& range = list.images.emplace_back(status.drawing).range;
        if (status.appearance.has("invert") && status.appearance.get("invert") == Value(true)) {
            std::swap(range.low, range.high);
        }
    }
    if (status.odfs) {
        const auto voxel = static_cast<float>(status.grid.value().smallestSpacing());
        list.glyphs.push_back({status.odfs, status.appearance.text("glyphs") == "peaks",
                               status.appearance.real("glyph-size") * voxel / 2});
    }
}

/// A cube of a larger image has a frame, which shows what its layers are computed on.
void markCube(const Layer& layer, const LayerStatus& status, DrawList& list) {
    if (!layer.isImageFile() ||
        !(layer.recipe.isSet("around") || (readsPart(layer.recipe) && layer.appearance.isSet("follow"))) ||
        !status.grid) {
        return;
    }
    const Box box = status.grid->bounds();
    list.shapes.push_back({0, true, box.centre(), (box.high - box.low) / 2.0, {0.3, 0.8, 0.95}});
    const auto isOfCube = [&](const ImageDrawing& image) { return image.volume->grid.matches(*status.grid); };
    if (layer.visible && status.image && std::ranges::count_if(list.images, isOfCube) == 1) {
        list.images.back().covers = true;
    }
}

void addStrokes(const Layer& layer, const LayerStatus& status, DrawList& list) {
    const auto dabs = status.grid ? layer.recipe.numbers("painted") : Numbers();
    for (std::span numbers(dabs); !numbers.empty(); numbers = numbers.subspan(numbersInDab)) {
        const auto [centre, radius, axis] = dabIn(numbers);
        glm::dvec3 halfSize(std::max(radius, status.grid->smallestSpacing() / 2));
        if (axis < 3) {
            halfSize[axis] = CanonicalGrid(*status.grid).grid.spacing()[axis] / 2;
        }
        list.marks.push_back(
            {.centre = centre,
             .halfSize = halfSize,
             .colour = pointOf(bundleColour(static_cast<int>(std::clamp(numbers[5], 1.0, 16.0)) - 1))});
    }
}

void addLabels(const Layer& layer, const Scene& scene, const LayerStatus& status, DrawList& list) {
    const Parameters& appearance = layer.appearance;
    if (status.segments) {
        list.labels.push_back({status.labels.basins.get(), status.labels.looks, status.labels.grid,
                               appearance.text("style") == "filled", appearance.real("opacity"),
                               appearance.real("opacity-3d"), !status.segments->selected.empty()});
    }
    // Each ball of a marker is a centre, a radius and a number, which is zero for the background.
    const auto balls = &layer == scene.currentSegments() && status.grid && layer.recipe.has("paint")
                           ? layer.recipe.numbers("paint")
                           : Numbers();
    for (std::size_t first = 0; first < balls.size(); first += 5) {
        const double radius = std::max(balls[first + 3], status.grid->smallestSpacing() / 2);
        list.marks.push_back({.centre = {balls[first], balls[first + 1], balls[first + 2]},
                              .halfSize = glm::vec3(static_cast<float>(radius)),
                              .colour = balls[first + 4] > 0 ? glm::vec3(1) : glm::vec3(0.25, 0.45, 0.9)});
    }
}

bool isWholeBrain(const Layer& lines, const Scene& scene) {
    return !lines.recipe.isSet("seed-sphere") && !lines.recipe.isSet("connection") &&
           std::ranges::count(scene.layers, lines.id, &Layer::parent) == 0;
}

void addLines(const Layer& layer, const Scene& scene, const LayerStatus& status, DrawList& list) {
    if (layer.recipe.isSet("seed-sphere") && (&layer == scene.liveTracts() || layer.id == scene.selected)) {
        const auto sphere = layer.recipe.numbers("seed-sphere");
        list.shapes.push_back(
            {layer.id, false, pointOf(sphere), glm::vec3(static_cast<float>(sphere[3])), {1, 0.85, 0.3}});
    }
    if (status.tubes.count > 0) {
        list.networks.push_back(status.tubes);
    }
    if (!status.shownLines || (status.tubes.count > 0 && !layer.recipe.isSet("connection"))) {
        return;
    }
    const Parameters& appearance = status.appearance;
    const bool tubes = appearance.text("style") == "tubes";
    LinesDrawing drawing{.lines = status.shownLines->buffers,
                         .tubes = tubes,
                         .width = tubes ? 2 * appearance.real("tube-radius") : appearance.real("line-width"),
                         .colouring = appearance.choice<LineColouring>("colour-by"),
                         .colour = pointOf(appearance.numbers("colour")),
                         .opacity = appearance.real("opacity"),
                         .inSlices = appearance.flag("in-slices"),
                         .layer = layer.id};
    if (appearance.flag("long-lines") && isWholeBrain(layer, scene)) {
        // Two digits, so that it holds still while the lines change a little.
        drawing.shortestInSpace = static_cast<float>(roundedTo(1.5 * status.shownLines->meanLength, 2));
    }
    if (drawing.colouring == LineColouring::Length) {
        // In steps of ten voxels, so that the colours hold still while the lines change a little.
        const double unit = 10 * list.grid.value().smallestSpacing();
        drawing.range = {0, unit * std::max(std::ceil(2 * status.shownLines->meanLength / unit), 1.0)};
        drawing.rangeTitle = "Length, " + list.grid.value().unit;
    } else if (drawing.colouring == LineColouring::Map) {
        drawing.map = status.shownLines->map;
        drawing.colouring = drawing.map ? LineColouring::Map : LineColouring::Direction;
        drawing.range = status.shownLines->mapRange;
        drawing.rangeTitle = withLayerNames(io::stemOf(appearance.text("colour-image")), scene);
    }
    // The lines of later layers come first, and so win where the same line is in two.
    list.lines.insert(list.lines.begin(), drawing);
}

void addBackbone(const Layer& layer, const LayerStatus& status, DrawList& list) {
    if (const auto& shown = status.shownLines) {
        list.lines.push_back(
            {.lines = shown->buffers,
             .tubes = true,
             .width = 2 * shown->scale * layer.appearance.real("tube-radius"),
             .colouring = layer.appearance.text("colour-by") == "chain" ? LineColouring::Line : LineColouring::Bundle,
             .colour = pointOf(layer.appearance.numbers("colour"))});
    }
}

/// Only the regions of the lines in hand are shown, so that those of other bundles are not dragged by mistake.
void addRoi(const Layer& layer, const Scene& scene, const LayerStatus& status, DrawList& list) {
    if (scene.currentLines() != scene.find(layer.parent)) {
        return;
    }
    const Parameters& recipe = layer.recipe;
    const std::array<glm::vec3, 4> colours{{{0.3, 0.95, 0.45}, {1, 0.3, 0.3}, {0.35, 0.7, 1}, {0.95, 0.5, 1}}};
    const glm::vec3 colour = colours.at(recipe.choice<std::size_t>("role"));
    if (const auto shape = recipe.text("shape"); shape != "image") {
        const glm::dvec3 half =
            shape == "box" ? glm::abs(pointOf(recipe.numbers("size"))) / 2.0 : glm::dvec3(recipe.number("radius"));
        list.shapes.push_back({layer.id, shape == "box", pointOf(recipe.numbers("centre")), half, colour});
    } else if (status.mask) {
        list.images.push_back({.layer = layer.id,
                               .volume = status.mask,
                               .colourMap = ColourMap::Tint,
                               .opacity = 0.45F,
                               .tint = colour,
                               .shift = pointOf(recipe.numbers("shift"))});
    }
}

} // namespace

void decideAppearance(const Layer& layer, const Scene& scene, const std::optional<Grid>& world,
                      const std::optional<Grid>& input, LayerStatus& status) {
    status.appearance = layer.appearance;
    for (const auto& [name, value] : status.shownBy) {
        status.appearance.setIfUnset(name, value);
    }
    if (const auto& painted = layer.isRoi() || layer.kind() == DataKind::DiffusionModel ? world : input;
        painted && status.appearance.has("brush")) {
        decide(status.appearance, "brush", 1.5 * painted->smallestSpacing());
    }
    if (status.image) {
        status.drawing = inSlices(layer, *status.image, status);
        if (layer.hasVolume()) {
            addRendering(layer, scene, *status.image, status);
        }
    } else if (layer.hasLines() && world) {
        decide(status.appearance, "tube-radius", world->smallestSpacing() / 8);
    }
}

DrawList startDrawList(const Parameters& view, glm::dvec3 cursor, const std::optional<Grid>& grid) {
    DrawList list{.ruler = pointsIn(view.numbers("ruler")),
                  .angle = pointsIn(view.numbers("angle")),
                  .namedPoints = namedPointsOf(view),
                  .path = pointsIn(view.numbers("path")),
                  .pathName = view.text("path-name"),
                  .grid = grid,
                  .cursor = cursor,
                  .sliceAxes = sliceAxesOf(view),
                  .layout = view.choice<Layout>("layout"),
                  .isOrthographic = view.flag("orthographic"),
                  .shadows = view.flag("shadows"),
                  .planeOpacity = view.real("plane-opacity"),
                  .occlusion = view.flag("occlusion"),
                  .crosshair = view.flag("crosshair"),
                  .captions = {view.flag("titles"), view.flag("orientation"), view.flag("scale-bar"),
                               view.choice<ColourBars>("colour-bar")},
                  .growth = view.real("growth")};
    list.ruler.resize(std::min<std::size_t>(list.ruler.size(), 2));
    list.angle.resize(std::min<std::size_t>(list.angle.size(), 3));
    for (int axis = 0; axis < 3; ++axis) {
        const std::string slice = std::array{"sagittal", "coronal", "axial"}.at(axis);
        list.planesInSpace[axis] = view.text("planes") == "all" || view.text("planes") == slice;
        list.keptSides[axis] = std::array{0, 1, -1}.at(view.choice<std::size_t>("cut-" + slice));
    }
    if (grid) {
        list.slab = view.isSet("slab") ? view.real("slab") : static_cast<float>(grid->smallestSpacing());
        list.bounds = grid->bounds();
        list.crop = cropOf(view, list.bounds);
    }
    return list;
}

void addToDrawList(const Layer& layer, const Scene& scene, const LayerStatus& status, DrawList& list) {
    // A result may come while its layer is out of the scene, and an undo may bring that back before its look is
    // decided.
    if (status.appearance.table().data() != layer.appearance.table().data() ||
        (status.image && !status.drawing.volume)) {
        return;
    }
    if (&layer == scene.currentClassifier()) {
        addStrokes(layer, status, list);
    }
    if (const bool isPainting = scene.tool == Tool::PaintMask || scene.tool == Tool::EraseMask;
        isPainting && status.mask && !layer.isRoi() && &layer == scene.paintedMask()) {
        list.images.push_back({.layer = layer.id,
                               .volume = status.mask,
                               .colourMap = ColourMap::Tint,
                               .opacity = 0.3F,
                               .tint = {1, 0.85, 0.3}});
    }
    switch (layer.kind()) {
    case DataKind::Image:
    case DataKind::DiffusionModel:
        addImage(status, list);
        markCube(layer, status, list);
        break;
    case DataKind::Labels: addLabels(layer, scene, status, list); break;
    case DataKind::Streamlines: addLines(layer, scene, status, list); break;
    case DataKind::Network: list.networks.push_back(status.tubes); break;
    case DataKind::AtomicModel: addBackbone(layer, status, list); break;
    case DataKind::Roi: addRoi(layer, scene, status, list); break;
    case DataKind::None: break;
    }
}

} // namespace voxloom
