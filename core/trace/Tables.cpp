#include "core/trace/Tables.h"

#include "core/image/Overlay.h"
#include "core/pipeline/TimedEdits.h"
#include "core/trace/network/Proofreading.h"

#include <utility>

namespace voxloom::trace {
namespace {

Parameter overlayRow() {
    Parameter row = overlayParameter(Stage::Compute);
    row.automatic = valueText(std::exchange(row.fallback, {}));
    row.section = "Mask";
    return row;
}

Parameter editsRow() {
    return {.name = "edits",
            .label = "Edits",
            .type = ValueType::Text,
            .stage = Stage::Filter,
            .section = "By hand",
            .isHandEdit = true,
            .isOfOneTime = true,
            .transformed = transformedEdits,
            .help = "Proofreading, in order and with semicolons between: cut, delete or root with a point X,Y,Z; join, "
                    "between or move with two; and radius or type with a point, 'to' and a number; as in 'cut 1,2,3; "
                    "join 1,2,3,4,5,6; type 7,8,9 to 2'. 'along' and the tube's direction "
                    "at each point may follow, and then 'length' and what a deletion is to remove."};
}

} // namespace

float greatestCostIn(const Parameters& parameters) {
    return parameters.isSet("max-cost") ? parameters.real("max-cost")
                                        : (parameters.choice<Cost>("cost") == Cost::Difference ? 0.22F : 0.45F);
}

ParameterTable networkParameters() {
    static const std::vector<Parameter> table{
        {.name = "coordinates",
         .label = "Coordinates",
         .type = ValueType::Choice,
         .stage = Stage::Load,
         .automatic = "those that the file names, or that put it on the volume's tubes",
         .choices = {"ras", "lps", "voxels"},
         .help =
             "What an SWC file's numbers are: the world's, with either handedness of x and y, or the volume's voxels."},
        {.name = "scale",
         .label = "Scale",
         .type = ValueType::List,
         .stage = Stage::Load,

         .help =
             "Multiplies an SWC file's coordinates: by one number, or by X,Y,Z. Radii take the middle one of three."},
        {.name = "flip",
         .label = "Flip",
         .type = ValueType::Choice,
         .stage = Stage::Load,
         .fallback = "none",
         .choices = {"none", "x", "y", "z", "xy", "xz", "yz", "xyz"},
         .help = "Mirrors an SWC file along these axes of its volume; or with no volume, about zero."},
        editsRow()};
    return table;
}

ParameterTable traceParameters() {
    static const std::vector<Parameter> table{
        {.name = "whole-volume",
         .label = "Whole volume",
         .type = ValueType::Flag,
         .fallback = false,
         .help = "Find seeds everywhere, beside those that are given. The command does so if none is."},
        {.name = "polarity",
         .label = "Tubes are",
         .type = ValueType::Choice,
         .fallback = "auto",
         .choices = {"auto", "bright", "dark"},
         .help = "Whether tubes are brighter or darker than what is around them."},
        {.name = "cost",
         .label = "Cost",
         .type = ValueType::Choice,
         .fallback = "correlation",
         .choices = {"correlation", "difference"},
         .help = "One less the correlation with the template, which ignores brightness and contrast; or the mean "
                 "absolute difference from it."},
        {.name = "max-cost",
         .label = "Greatest cost",
         .automatic = "0.45, or 0.22 for the difference",
         .limits = {0, 1},
         .slider = {0.1, 0.9},
         .help = "A tracer stops where its cost stays above this."},
        {.name = "noise-floor",
         .label = "Noise floor",
         .unit = "%",
         .fallback = 6.0,
         .limits = {0.01, 100},
         .slider = {0.3, 30},
         .logarithmic = true,
         .help = "The share of the strong tubes' contrast that counts as noise, where the measured noise is less."},
        {.name = "min-radius",
         .label = "Least radius",
         .unit = lengthUnit,
         .automatic = "0.8 voxels",
         .limits = {1e-30},
         .slider = {0.5, 8},
         .section = "Size and shape",
         .help = "The radius of the thinnest tubes."},
        {.name = "max-radius",
         .label = "Greatest radius",
         .unit = lengthUnit,
         .automatic = "from the image, and at least 16 voxels",
         .limits = {1e-30},
         .slider = {1, 40},
         .section = "Size and shape",
         .help = "The radius of the thickest tubes."},
        {.name = "max-angle",
         .label = "Greatest turn",
         .unit = "degrees",
         .fallback = 45.0,
         .limits = {1, 80},
         .slider = {10, 80},
         .section = "Size and shape",
         .help = "The most that a tracer turns in one step."},
        {.name = "gap",
         .label = "Longest gap",
         .unit = lengthUnit,
         .automatic = "6 voxels",
         .limits = {0},
         .slider = {0, 30},
         .help = "How far a tracer goes on with no match, beyond its own diameter."},
        {.name = "min-branch",
         .label = "Shortest branch",
         .unit = lengthUnit,
         .automatic = "4 voxels",
         .limits = {0},
         .slider = {0, 30},
         .help = "A branch that ends within this of its parent's wall is pruned."},
        {.name = "min-piece",
         .label = "Shortest piece",
         .unit = lengthUnit,
         .automatic = "30 voxels",
         .limits = {0},
         .slider = {0, 200},
         .section = "Size and shape",
         .help = "With no seed, a connected piece that is shorter in all is dropped."},
        {.name = "topology",
         .label = "Topology",
         .type = ValueType::Choice,
         .fallback = "network",
         .choices = {"network", "tree"},
         .help = "Vessels keep their loops. For a neuron's tree, each loop is cut at its weakest place."},
        {.name = "mask",
         .label = "Mask",
         .type = ValueType::Image,
         .section = "Mask",
         .isOfSpecimen = true,
         .help = "Trace only within this image's non-zero voxels."},
        overlayRow(),
        {.name = "seed-list",
         .label = "Seeds",
         .type = ValueType::List,
         .groupSize = 3,
         .section = "By hand",
         .isHandEdit = true,
         .transformed = transformedPoints,
         .help = "Points X,Y,Z,X,Y,Z and so on, each as for --seed."},
        editsRow(),
        otherTimesParameter([](const Value& text, const glm::dmat4& matrix) {
            return transformedAtOtherTimes(traceParameters(), text, matrix);
        }),
    };
    return table;
}

} // namespace voxloom::trace
