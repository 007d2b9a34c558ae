#include "core/segment/Tables.h"

#include "core/base/Text.h"
#include "core/image/Overlay.h"
#include "core/io/image/VolumeFormats.h"
#include "core/segment/Markers.h"
#include "core/segment/Results.h"

namespace voxloom::segment {
namespace {

using Table = std::vector<Parameter>;

Table mainRows() {
    return {
        {.name = "preset",
         .label = "Preset",
         .type = ValueType::Choice,
         .fallback = "none",
         .choices = {"none", "cryo-em", "nuclei", "grains"},
         .help = "Starting values for a density map, for fluorescent nuclei, or for touching grains in micro-CT."},
        {.name = "threshold",
         .label = "Threshold",
         .type = ValueType::Level,
         .automatic = "none, or otsu for a distance with no mask",
         .help = "Bright basins keep the smoothed values from this up, and dark ones those up to it: a value, a number "
                 "of standard deviations from the mean such as 3sigma, otsu, or none."},
        {.name = "smooth",
         .label = "Smoothing",
         .unit = "voxels",
         .automatic = "0",
         .limits = {0, 200},
         .slider = {0, 8},
         .exclusiveGroup = "smoothing",
         .help = "The sigma of a Gaussian, the same along each voxel axis."},
        {.name = "smooth-length",
         .label = "Smoothing length",
         .unit = lengthUnit,
         .limits = {0},
         .slider = {0, 8},
         .exclusiveGroup = "smoothing",
         .help = "The sigma of a Gaussian that is round in space, whatever the voxels' shape."},
        {.name = "relief",
         .label = "Watershed of",
         .type = ValueType::Choice,
         .automatic = "intensity",
         .choices = {"intensity", "gradient", "distance"},
         .help =
             "What is flooded: the values; their gradient magnitude, so that regions meet at edges; or the distance "
             "to the background, so that they meet at necks."},
        {.name = "basins",
         .label = "Objects are",
         .type = ValueType::Choice,
         .fallback = "bright",
         .choices = {"bright", "dark"},
         .help = "Whether regions grow around maxima or minima, and which side of the threshold is kept."},
        {.name = "merge",
         .label = "Merge by",
         .type = ValueType::Choice,
         .automatic = "none, or what --depth, --steps or --regions needs",
         .choices = {"none", "depth", "scale-space"},
         .help = "How basins are joined: the shallowest first, or those whose extrema meet as the map is smoothed."},
        {.name = "depth",
         .label = "Depth",
         .automatic = "a tenth of the greatest",
         .limits = {0},
         .slider = {0.001, 1},
         .logarithmic = true,
         .exclusiveGroup = "extent",
         .onlyFor = {"merge", "depth"},
         .help = "A basin whose extremum stands no more than this above its pass joins the one beyond. A length for a "
                 "distance."},
        {.name = "steps",
         .label = "Steps",
         .type = ValueType::Integer,
         .automatic = "4",
         .limits = {0, 64},
         .slider = {0, 16},
         .exclusiveGroup = "extent",
         .onlyFor = {"merge", "scale-space"},
         .help = "The number of ever smoother copies of the map."},
        {.name = "step-size",
         .label = "Step size",
         .unit = "voxels",
         .fallback = 1.0,
         .limits = {0.01, 50},
         .slider = {0.25, 4},
         .onlyFor = {"merge", "scale-space"},
         .help = "How much sigma grows with each step, along the finest voxel axis."},
        {.name = "regions",
         .label = "Wanted regions",
         .type = ValueType::Integer,
         .limits = {1, 4e9},
         .slider = {1, 1000},
         .logarithmic = true,
         .exclusiveGroup = "extent",
         .help = "Merge until this many regions are left, in place of a depth or a number of steps."},
        {.name = "min-size",
         .label = "Minimum size",
         .type = ValueType::Integer,
         .unit = "voxels",
         .automatic = "0",
         .limits = {0, 4e9},
         .slider = {1, 100000},
         .logarithmic = true,
         .help = "A smaller region joins the one across its highest pass, or is dropped if there is none."},
    };
}

Table inputRows() {
    return {
        {.name = "connectivity",
         .label = "Connectivity",
         .type = ValueType::Choice,
         .fallback = "26",
         .choices = {"6", "18", "26"},
         .help = "Voxels are neighbours across faces, edges too, or corners too."},
        {.name = "mask",
         .label = "Mask",
         .type = ValueType::Image,
         .isOfSpecimen = true,
         .help = "Only voxels where this image is not zero are segmented."},
        {.name = "markers",
         .label = "Markers",
         .type = ValueType::Image,
         .isOfSpecimen = true,
         .help = "Regions grow from the voxels of this image that are above zero, and keep their numbers; or from the "
                 "points in a .csv or .txt file. Nothing is merged then."},
        overlayParameter(Stage::Compute),
    };
}

Value transformedBalls(const Value& paint, const glm::dmat4& matrix) {
    Numbers moved;
    for (const Ball& ball : ballsIn(std::get<Numbers>(paint))) {
        Ball{matrix * glm::dvec4(ball.centre, 1), ball.radius * leastScaleOf(matrix), ball.number}.appendTo(moved);
    }
    return moved;
}

Value transformedNames(const Value& text, const glm::dmat4& matrix) {
    auto names = namesIn(valueText(text));
    std::ranges::for_each(names, [&](NamedPoint& named) { named.point = matrix * glm::dvec4(named.point, 1); });
    return namesText(names);
}

Table editRows() {
    return {
        {.name = "paint",
         .label = "Painted markers",
         .type = ValueType::List,
         .groupSize = 5,
         .isHandEdit = true,
         .transformed = transformedBalls,
         .help = "Balls of marker, each as X,Y,Z,RADIUS,NUMBER. Number 0 marks the background."},
        {.name = "split",
         .label = "Splits",
         .type = ValueType::List,
         .groupSize = 3,
         .isHandEdit = true,
         .transformed = transformedPoints,
         .help = "At each X,Y,Z, the region's last merge is undone."},
        {.name = "part",
         .label = "Partings",
         .type = ValueType::List,
         .groupSize = 6,
         .isHandEdit = true,
         .transformed = transformedPoints,
         .help = "For each pair of points X,Y,Z,X,Y,Z, the merge that put them in one region is undone."},
        {.name = "join",
         .label = "Joins",
         .type = ValueType::List,
         .groupSize = 6,
         .isHandEdit = true,
         .transformed = transformedPoints,
         .help = "After those, the regions at each pair of points X,Y,Z,X,Y,Z become one."},
        {.name = "names",
         .label = "Names",
         .type = ValueType::Text,
         .stage = Stage::Appearance,
         .isHandEdit = true,
         .transformed = transformedNames,
         .help = "Names for the table and the surfaces, as X,Y,Z=NAME with semicolons between them."},
    };
}

/// A length in µm in the grid's unit, kept within what its voxels can show; or so many voxels if they have no size.
double lengthIn(const Grid& grid, double micrometres, double voxelsOtherwise) {
    const double voxel = grid.smallestSpacing();
    const auto metres = io::metresIn(grid.unit);
    const double voxels = metres ? micrometres * 1e-6 / *metres / voxel : 0;
    // Nuclei cannot be seen in voxels of over 20 µm, so such a size is a format's default, and not the data's.
    const double length =
        voxel * (voxels < micrometres / 20 ? voxelsOtherwise : std::clamp(voxels, voxelsOtherwise / 2, 8.0));
    return parseNumber(numberText(length, 4)).value_or(length);
}

std::map<std::string, Value> presetValues(const std::string& preset, const Grid& grid) {
    if (preset == "cryo-em") {
        return {{"threshold", "3sigma"}, {"merge", "scale-space"}};
    }
    if (preset == "nuclei") {
        const double least =
            std::pow(lengthIn(grid, 0.8, 4), 3) / std::abs(glm::determinant(glm::dmat3(grid.voxelToWorld)));
        return {{"smooth-length", lengthIn(grid, 0.25, 2)},
                {"threshold", "otsu"},
                {"relief", "distance"},
                {"merge", "depth"},
                {"depth", lengthIn(grid, 0.2, 1.5)},
                {"min-size", std::round(least)}};
    }
    if (preset == "grains") {
        return {{"smooth", 1.0},
                {"threshold", "otsu"},
                {"relief", "distance"},
                {"merge", "depth"},
                {"depth", grid.smallestSpacing()},
                {"min-size", 27.0}};
    }
    return {};
}

} // namespace

ParameterTable segmentParameters() {
    static const Table table =
        joined({{"", mainRows()}, {"Mask and markers", inputRows()}, {"Hand edits", editRows()}});
    return table;
}

Parameters withDefaults(Parameters parameters, const Grid& grid) {
    const auto offer = [&](const std::string& name, const Value& value) {
        const auto& group = parameters.describe(name).exclusiveGroup;
        if (group.empty() || std::ranges::none_of(parameters.table(), [&](const Parameter& rival) {
                return rival.exclusiveGroup == group && parameters.isSet(rival.name) && parameters.applies(rival);
            })) {
            parameters.setIfUnset(name, value);
        }
    };
    if (parameters.isSet("depth") || parameters.isSet("steps")) {
        offer("merge", parameters.isSet("depth") ? "depth" : "scale-space");
    }
    auto preset = presetValues(parameters.text("preset"), grid);
    // A preset's depth is a distance, and means nothing for another relief.
    if (parameters.isSet("relief") && parameters.text("relief") != "distance") {
        preset.erase("depth");
    }
    for (const auto& [name, value] : preset) {
        offer(name, value);
    }
    if (parameters.isSet("regions") && parameters.text("merge") != "scale-space") {
        parameters.set("merge", "depth");
    }
    offer("merge", "none");
    offer("relief", "intensity");
    offer("threshold", parameters.text("relief") == "distance" && !parameters.isSet("mask") ? "otsu" : "none");
    offer("smooth", 0.0);
    offer("min-size", 0.0);
    if (parameters.text("merge") == "scale-space") {
        offer("steps", 4.0);
    }
    return parameters;
}

void yieldToPreset(Parameters& parameters) {
    for (const auto* name :
         {"threshold", "smooth", "smooth-length", "relief", "merge", "depth", "steps", "regions", "min-size"}) {
        parameters.set(name, {});
    }
}

} // namespace voxloom::segment
