#include "core/segment/Tables.h"

#include "core/base/Text.h"
#include "core/image/Overlay.h"
#include "core/pipeline/TimedEdits.h"
#include "core/segment/Markers.h"
#include "core/segment/Request.h"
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
         .choices = {"none", "cryo-em", "nuclei", "cells", "grains", "bone"},
         .help = "Starting values for a density map, fluorescent nuclei, cells with stained walls, touching grains in "
                 "micro-CT, or bone in Hounsfield units."},
        {.name = "diameter",
         .label = "Diameter",
         .unit = lengthUnit,
         .automatic = "estimated from the image",
         .limits = {1e-12},
         .slider = {3, 300},
         .logarithmic = true,
         .onlyFor = {"preset", "nuclei", "cells", "grains", "none"},
         .help = "Of a typical object. A preset's smoothing, depth and minimum size follow it, as do local levels and "
                 "the largest hole."},
        {.name = "threshold",
         .label = "Threshold",
         .type = ValueType::Level,
         .automatic = "none, or otsu for a distance with no mask",
         .choices = {"local"},
         .help = "Bright basins keep the smoothed values from this up, and dark ones those up to it: a value, a number "
                 "of standard deviations from the mean such as 3sigma, otsu, local for the level of the edges nearby, "
                 "or none."},
        {.name = "fill-holes",
         .label = "Fill holes",
         .type = ValueType::Choice,
         .automatic = "none",
         .choices = {"none", "slices", "volume"},
         .help = "Adds to the objects what they enclose, within each slice or in 3D, if it is less than half a "
                 "diameter across."},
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
         .choices = {"intensity", "gradient", "distance", "blobs", "contrast"},
         .help = "What is flooded: the values; their gradient magnitude, so that regions meet at edges; the distance "
                 "to the background, so that they meet at necks; that distance raised at blobs, so that they meet at "
                 "dim seams too; or the values "
                 "over their local contrast, so that they meet at walls of any brightness."},
        {.name = "basins",
         .label = "Objects are",
         .type = ValueType::Choice,
         .automatic = "bright, or for nuclei and cells what the image shows",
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
         .automatic = "a tenth of the greatest, or for the contrast above its noise",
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
        {.name = "unmarked",
         .label = "Unmarked regions",
         .type = ValueType::Choice,
         .fallback = "auto",
         .choices = {"auto", "keep", "flood"},
         .help = "Whether the regions that no marker touches stay, or are flooded from the markers. auto keeps them, "
                 "except with a file of markers or on the gradient."},
        {.name = "strokes",
         .label = "Strokes",
         .type = ValueType::Image,
         .isOfSpecimen = true,
         .help = "An image with strokes of 1 for the background, 2 for the inside of objects and 3 for their rims. A "
                 "classifier learns from them, and its probability of an object is segmented in place of the image."},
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
         .isOfOneTime = true,
         .transformed = transformedBalls,
         .help = "Balls of marker, each as X,Y,Z,RADIUS,NUMBER. Number 0 marks the background."},
        {.name = "split",
         .label = "Splits",
         .type = ValueType::List,
         .groupSize = 3,
         .isHandEdit = true,
         .isOfOneTime = true,
         .transformed = transformedPoints,
         .help = "At each X,Y,Z, the region's last merge is undone."},
        {.name = "part",
         .label = "Partings",
         .type = ValueType::List,
         .groupSize = 6,
         .isHandEdit = true,
         .isOfOneTime = true,
         .transformed = transformedPoints,
         .help = "For each pair of points X,Y,Z,X,Y,Z, the merge that put them in one region is undone."},
        {.name = "join",
         .label = "Joins",
         .type = ValueType::List,
         .groupSize = 6,
         .isHandEdit = true,
         .isOfOneTime = true,
         .transformed = transformedPoints,
         .help = "After those, the regions at each pair of points X,Y,Z,X,Y,Z become one."},
        {.name = "names",
         .label = "Names",
         .type = ValueType::Text,
         .stage = Stage::Appearance,
         .isHandEdit = true,
         .isOfOneTime = true,
         .transformed = transformedNames,
         .help = "Names for the table and the surfaces, as X,Y,Z=NAME with semicolons between them."},
        otherTimesParameter([](const Value& text, const glm::dmat4& matrix) {
            return transformedAtOtherTimes(segmentParameters(), text, matrix);
        }),
    };
}

std::map<std::string, Value> presetValues(const std::string& preset) {
    const std::map<std::string, std::map<std::string, Value>> presets{
        {"none", {}},
        {"cryo-em", {{"threshold", "3sigma"}, {"merge", "scale-space"}}},
        {"nuclei", {{"threshold", "local"}, {"fill-holes", "slices"}, {"relief", "blobs"}, {"merge", "depth"}}},
        {"cells", {{"relief", "contrast"}, {"merge", "depth"}}},
        {"grains", {{"threshold", "otsu"}, {"fill-holes", "volume"}, {"relief", "distance"}, {"merge", "depth"}}},
        // No depth is that great, so each connected piece is a region.
        {"bone", {{"threshold", 250.0}, {"smooth", 0.5}, {"merge", "depth"}, {"depth", 1e5}, {"min-size", 100.0}}}};
    return presets.at(preset);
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
    // In one slice, the gap between three grains that touch is enclosed too.
    if (parameters.text("preset") == "grains" && grid.shape.z == 1) {
        offer("fill-holes", "none");
    }
    for (const auto& [name, value] : presetValues(parameters.text("preset"))) {
        offer(name, value);
    }
    if (parameters.isSet("regions") && parameters.text("merge") != "scale-space") {
        parameters.set("merge", "depth");
    }
    offer("merge", "none");
    offer("relief", "intensity");
    const auto objects = objectsOf(parameters.text("preset"));
    if (parameters.isSet("strokes")) {
        // It is their probability that is flooded, whatever the objects look like.
        parameters.set("basins", "bright");
        if (objects == Objects::Cells) {
            offer("threshold", wallProbability / 2);
        }
    } else if (objects != Objects::Nuclei && objects != Objects::Cells) {
        offer("basins", "bright");
    }
    offer("fill-holes", "none");
    offer("threshold",
          isDistance(parameters.choice<ReliefKind>("relief")) && !parameters.isSet("mask") ? "otsu" : "none");
    if (!objects) {
        offer("smooth", 0.0);
        offer("min-size", 0.0);
    }
    if (parameters.text("merge") == "scale-space") {
        offer("steps", 4.0);
    }
    return parameters;
}

void yieldToPreset(Parameters& parameters) {
    for (const auto* name : {"diameter", "threshold", "fill-holes", "smooth", "smooth-length", "relief", "merge",
                             "depth", "steps", "regions", "min-size"}) {
        parameters.set(name, {});
    }
}

} // namespace voxloom::segment
