// The settings of the views, which all layers share.

#include "core/base/Text.h"
#include "core/scene/Appearance.h"

namespace voxloom {
namespace {

std::vector<Parameter> layoutRows() {
    return {
        {.name = "layout",
         .label = "Layout",
         .type = ValueType::Choice,
         .automatic = "four, or the one slice of a 2D image",
         .choices = {"sagittal", "coronal", "axial", "3d", "sagittal-3d", "coronal-3d", "axial-3d", "four"},
         .help = "One view, a slice beside the 3D view, or all four."},
        {.name = "orthographic",
         .label = "Orthographic",
         .type = ValueType::Flag,
         .fallback = false,
         .help = "Draw the 3D view with no perspective."},
        {.name = "shadows",
         .label = "Soft shadows",
         .type = ValueType::Flag,
         .fallback = false,
         .help = "Let everything in 3D shade everything else, from a lamp and from the sky. It refines while the view "
                 "rests."},
        {.name = "occlusion",
         .label = "Ambient occlusion",
         .type = ValueType::Flag,
         .fallback = false,
         .help = "Darken the hollows between lines and surfaces, during a drag too."},
        {.name = "planes",
         .label = "Slices in 3D",
         .type = ValueType::Choice,
         .automatic = "none beside a volume or segments in 3D, and else all",
         .choices = {"all", "axial", "coronal", "sagittal", "none"},
         .help = "The slice planes that the 3D view shows."},
        {.name = "plane-opacity",
         .label = "Slice opacity in 3D",
         .fallback = 0.55,
         .limits = {0, 1},
         .slider = {0, 1},
         .help = "How much the planes hide what is behind them."},
        {.name = "crosshair",
         .label = "Crosshair",
         .type = ValueType::Flag,
         .fallback = true,
         .help = "Mark where the slices meet."},
        {.name = "titles",
         .label = "Titles",
         .type = ValueType::Flag,
         .fallback = true,
         .help = "Name each view, and the place of its slice."},
        {.name = "orientation",
         .label = "Orientation marks",
         .type = ValueType::Flag,
         .fallback = true,
         .help = "Letters at the slices' sides, and three axes in 3D."},
        {.name = "scale-bar",
         .label = "Scale bar",
         .type = ValueType::Flag,
         .fallback = true,
         .help = "In 3D it holds at the distance of the point that the view turns around."},
        {.name = "colour-bar",
         .label = "Colour bar",
         .type = ValueType::Choice,
         .fallback = "colours",
         .choices = {"colours", "always", "never"},
         .help = "Whether a colour map has its scale beside it; colours leaves out the grey ones."},
        {.name = "growth",
         .label = "Growth",
         .fallback = 1.0,
         .limits = {0, 1},
         .slider = {0, 1},
         .help = "How far streamlines have grown from their seeds, and networks from their roots."},
    };
}

std::vector<Parameter> sliceRows() {
    std::vector<Parameter> rows{
        {.name = "slab",
         .label = "Slab thickness",
         .unit = lengthUnit,
         .automatic = "one voxel",
         .limits = {1e-6},
         .slider = {0.2, 60},
         .help = "The thickness within which lines and tubes show in a slice, and over which an image is projected."},
        {.name = "slab-mode",
         .label = "Slab shows",
         .type = ValueType::Choice,
         .automatic = "under a network the maximum, or for dark tubes the minimum, and else the middle",
         .choices = {"middle", "maximum", "minimum", "mean"},
         .help = "What a slice shows of an image's values within the slab."}};
    for (const std::string axis : {"x", "y", "z"}) {
        rows.push_back({.name = "turn-" + axis,
                        .label = "Turn about " + axis,
                        .unit = "°",
                        .fallback = 0.0,
                        .limits = {-360, 360},
                        .slider = {-180, 180},
                        .help = "The three slices turn together about the world's x, then its y, and then its z."});
    }
    rows.push_back(
        {.name = "along",
         .label = "Along the picked line",
         .unit = "%",
         .automatic = "not followed",
         .limits = {0, 100},
         .slider = {0, 100},
         .help = "Put the crosshair here on the line or branch that was picked, with the axial slice across it."});
    rows.push_back({.name = "path",
                    .type = ValueType::List,
                    .groupSize = 3,
                    .isHandEdit = true,
                    .transformed = transformedPoints,
                    .help = "The points of the line or branch that was picked."});
    rows.push_back(
        {.name = "path-name", .type = ValueType::Text, .isHandEdit = true, .help = "Which line or branch was picked."});
    return rows;
}

std::vector<Parameter> measurementRows() {
    return {{.name = "ruler",
             .label = "Ruler",
             .type = ValueType::List,
             .groupSize = 6,
             .transformed = transformedPoints,
             .help = "The ruler's two ends."},
            {.name = "angle",
             .label = "Angle",
             .type = ValueType::List,
             .groupSize = 3,
             .transformed = transformedPoints,
             .help = "Three points, of which the second is the angle's vertex."},
            {.name = "points",
             .type = ValueType::List,
             .groupSize = 3,
             .isHandEdit = true,
             .transformed = transformedPoints,
             .help = "The named points."},
            {.name = "point-names",
             .type = ValueType::Text,
             .isHandEdit = true,
             .help = "The points' names, a line each."}};
}

std::vector<Parameter> cropRows() {
    std::vector<Parameter> rows;
    for (const std::string axis : {"x", "y", "z"}) {
        for (const std::string end : {"from", "to"}) {
            rows.push_back({.name = join({"crop", axis, end}, "-"),
                            .label = join({"Crop", axis, end}, " "),
                            .unit = "%",
                            .fallback = end == "to" ? 100.0 : 0.0,
                            .limits = {0, 100},
                            .slider = {0, 100},
                            .help = "A face of the box within which things show in 3D."});
        }
    }
    for (const std::string slice : {"sagittal", "coronal", "axial"}) {
        rows.push_back({.name = "cut-" + slice,
                        .label = "Cut at the " + slice + " slice",
                        .type = ValueType::Choice,
                        .fallback = "nothing",
                        .choices = {"nothing", "below", "above"},
                        .help = "The side of this slice on which the 3D view shows nothing, by its axis."});
    }
    return rows;
}

} // namespace

ParameterTable viewAppearance() {
    static const auto table = [] {
        auto rows = joined({{"View", layoutRows()},
                            {"Slices", sliceRows()},
                            {"Crop and cut", cropRows()},
                            {"Measurements", measurementRows()}});
        for (auto& row : rows) {
            row.stage = Stage::Appearance;
        }
        return rows;
    }();
    return table;
}

} // namespace voxloom
