#include "core/scene/Appearance.h"

#include "core/base/Text.h"
#include "core/data/Roi.h"

namespace voxloom {
namespace {

using Table = std::vector<Parameter>;

/// The rows that are named need computing.
Table asAppearance(Table table, const std::vector<std::string>& computed = {}) {
    for (auto& row : table) {
        row.stage = std::ranges::count(computed, row.name) > 0 ? Stage::Show : Stage::Appearance;
    }
    return table;
}

Table imageRows() {
    return {
        {.name = "colour-map",
         .label = "Colour map",
         .type = ValueType::Choice,
         .fallback = "grey",
         .choices = {"grey", "hot", "viridis", "magma", "cividis", "cool-warm", "labels", "red", "green", "blue",
                     "cyan", "magenta", "yellow"},
         .help = "How values become colours; labels gives each whole number a colour of its own, and single colours "
                 "add up, as channels do."},
        {.name = "level",
         .label = "Level",
         .automatic = "from the values",
         .help = "The value in the middle of the colour map."},
        {.name = "window",
         .label = "Window",
         .automatic = "from the values",
         .limits = {1e-30},
         .help = "The range of values that the colour map covers."},
        {.name = "gamma",
         .label = "Gamma",
         .fallback = 1.0,
         .limits = {0.05, 20},
         .slider = {0.2, 5},
         .logarithmic = true,
         .help = "The power of a value's share of the window. Below 1, dim values are brighter."},
        {.name = "opacity",
         .label = "Opacity",
         .fallback = 1.0,
         .limits = {0, 1},
         .slider = {0, 1},
         .help = "How much the image hides those below it."},
        {.name = "blend",
         .label = "Blend",
         .type = ValueType::Choice,
         .fallback = "over",
         .choices = {"over", "add", "multiply", "maximum", "minimum"},
         .help = "How the image's colours in a slice combine with those below it."},
        {.name = "stacking",
         .automatic = "in the order of opening",
         .help = "The image's place among the others, from the bottom."},
        {.name = "invert",
         .label = "Invert",
         .type = ValueType::Flag,
         .automatic = "off, unless the file asks for it",
         .help = "Show the least values as the brightest, as on a film."},
        {.name = "smooth",
         .label = "Interpolate",
         .type = ValueType::Flag,
         .fallback = true,
         .help = "Blend between voxels."},
    };
}

Table brushRows(const char* section) {
    return joined({{section,
                    {{.name = "brush",
                      .label = "Brush radius",
                      .unit = lengthUnit,
                      .automatic = "1.5 voxels",
                      .limits = {0},
                      .slider = {0.3, 12},
                      .help = "The radius of what is painted, and of the eraser."},
                     {.name = "brush-3d",
                      .label = "Brush in 3D",
                      .type = ValueType::Flag,
                      .fallback = false,
                      .help = "Paint, erase and fill through the slices, and not only within the one in view."}}}});
}

Table renderingRows() {
    const std::vector<std::string> composite{"rendering", "composite"};
    const std::vector<std::string> surface{"rendering", "isosurface"};
    const auto colour = [](const char* name, const char* label, const char* help) {
        return Parameter{.name = name,
                         .label = label,
                         .type = ValueType::Colour,
                         .automatic = "the preset's",
                         .onlyFor = {"own-colours", "true"},
                         .help = help};
    };
    return {
        {.name = "ct-window",
         .label = "CT window",
         .type = ValueType::Choice,
         .fallback = "none",
         .choices = {"none", "brain", "soft-tissue", "lung", "vessels", "bone"},
         .help = "A level and a window in Hounsfield units: 40 and 80, 40 and 400, -600 and 1500, 300 and 600, or 400 "
                 "and 1800."},
        {.name = "rendering",
         .label = "In 3D",
         .type = ValueType::Choice,
         .automatic = "none under segments or over another image, an isosurface for a map in Å, and else composite",
         .choices = {"none", "composite", "maximum", "isosurface"},
         .help = "The volume as a cloud, as the greatest value along each ray, or as the surface at one value."},
        {.name = "transfer-preset",
         .label = "Preset",
         .type = ValueType::Choice,
         .fallback = "bright",
         .choices = {"bright", "dark", "haze", "shell", "densest", "bone", "vessels", "fluorescence", "density"},
         .onlyFor = composite,
         .help = "A first opacity curve: for bright or for dark objects, a faint ramp, the objects' boundaries, or "
                 "only the highest values. The last four have colours too."},
        {.name = "transfer",
         .label = "Opacity curve",
         .type = ValueType::Curve,
         .automatic = "the preset's",
         .groupSize = 2,
         .onlyFor = composite,
         .help = "Opacity over the histogram of the window. Drag a point, click to add one, and right-click to remove "
                 "one."},
        {.name = "own-colours",
         .label = "Own colours in 3D",
         .type = ValueType::Flag,
         .automatic = "on for a preset that has colours",
         .onlyFor = composite,
         .help = "Colour the composite by three colours of its own, and not by the colour map."},
        colour("faint-colour", "Faint values", "The colour at which the opacity curve begins to rise."),
        colour("middle-colour", "Middle values", "The colour halfway from there to the top of the window."),
        colour("dense-colour", "Dense values", "The colour at the top of the window."),
        {.name = "surface-level",
         .label = "Surface level",
         .automatic = "Otsu's threshold",
         .onlyFor = surface,
         .help = "The value on the surface."},
        {.name = "surface-opacity",
         .label = "Surface opacity",
         .automatic = "1, or 0.4 around a model",
         .limits = {0, 1},
         .slider = {0, 1},
         .onlyFor = surface,
         .help = "How much the surface hides what lies within."},
    };
}

} // namespace

ParameterTable appearanceOf(DataKind kind) {
    switch (kind) {
    case DataKind::Image: return volumeAppearance();
    case DataKind::Labels: return segmentsAppearance();
    case DataKind::Streamlines: return linesAppearance();
    case DataKind::Network: return networkAppearance();
    case DataKind::DiffusionModel: return scanAppearance();
    case DataKind::AtomicModel: return modelAppearance();
    case DataKind::Roi: return regionAppearance();
    default: return {};
    }
}

ParameterTable regionAppearance() {
    static const Table table = asAppearance(brushRows("Brush"));
    return table;
}

ParameterTable volumeAppearance() {
    static const Table table = asAppearance(
        joined(
            {{"", imageRows()},
             {"",
              {{.name = "follow",
                .label = "Follow the crosshair",
                .type = ValueType::Flag,
                .automatic = "off",
                .onlyFor = {"follow", "true", "false"},
                .isHandEdit = true,
                .help = "Move the cube that is read when the crosshair leaves it, until a layer in it "
                        "has strokes, seeds or edits."},
               {.name = "refine",
                .label = "Show finer levels",
                .type = ValueType::Flag,
                .automatic = "on for a coarser level",
                .onlyFor = {"refine", "true", "false"},
                .help = "Draw a file's finer levels wherever this one would look coarse. Engines work on this one."}}},
             {"", {lookUpTableParameter(Stage::Show, {"colour-map", "labels"})}},
             {"", renderingRows()}}),
        {"look-up-table"});
    return table;
}

ParameterTable reconstructionAppearance() {
    const Parameter show{
        .name = "show",
        .label = "Show",
        .type = ValueType::Choice,
        .fallback = "volume",
        .choices = {"volume", "projections", "attenuation", "filtered"},
        .help = "The result, or a stage before it. There, z counts the angles: XY is a projection, and XZ a sinogram."};
    static const Table table =
        asAppearance(joined({{"", {show}}, {"Appearance", imageRows()}, {"Appearance", renderingRows()}}), {"show"});
    return table;
}

ParameterTable segmentsAppearance() {
    const auto points = [](const char* name, const char* label, const char* help) {
        return Parameter{.name = name,
                         .label = label,
                         .type = ValueType::List,
                         .groupSize = 3,
                         .transformed = transformedPoints,
                         .help = help};
    };
    static const Table table = asAppearance(
        joined({
            {"", {brushRows("Mask and markers").front()}},
            {"Hand edits",
             {points("selected", "Selected", "A point in each selected region."),
              points("hidden", "Hidden", "A point in each hidden region. Hidden regions are still saved."),
              points("isolated", "Isolated", "A point in each of the only regions that are shown.")}},
            {"Appearance",
             {{.name = "style",
               .label = "In slices",
               .type = ValueType::Choice,
               .fallback = "filled",
               .choices = {"filled", "outlined"},
               .help = "How regions show in the slices."},
              {.name = "opacity",
               .label = "Fill opacity",
               .fallback = 0.45,
               .limits = {0, 1},
               .slider = {0, 1},
               .onlyFor = {"style", "filled"},
               .help = "How much a region hides the image."},
              {.name = "opacity-3d",
               .label = "Opacity in 3D",
               .fallback = 1.0,
               .limits = {0, 1},
               .slider = {0, 1},
               .help = "How much the regions' outer surface hides what lies within. At 0 they are not drawn in 3D."}}},
        }),
        {"selected", "hidden", "isolated"});
    return table;
}

ParameterTable labelsAppearance() {
    const Parameter colouring{.name = "colour-column",
                              .label = "Colour by",
                              .type = ValueType::Text,
                              .automatic = "a colour for each label",
                              .help = "A column of the table, such as volume, whose values colour the regions."};
    static const Table table =
        asAppearance(joined({{"",
                              {colouring,
                               {.name = "anchor",
                                .type = ValueType::Point,
                                .transformed = transformedPoints,
                                .help = "The first of the two clicks that divide a region."}}},
                             {"", brushRows("")},
                             {"", {segmentsAppearance().begin() + 1, segmentsAppearance().end()}}}),
                     {"colour-column", "selected", "hidden", "isolated"});
    return table;
}

ParameterTable classifierAppearance() {
    const Parameter taught{.name = "brush-class",
                           .label = "Brush class",
                           .type = ValueType::Integer,
                           .fallback = 1.0,
                           .limits = {0, 15},
                           .isListed = true,
                           .help = "The class that strokes teach, counted from 0."};
    static const Table table = asAppearance(
        joined({{"", {taught}}, {"", brushRows("")}, {"Appearance", imageRows()}, {"Appearance", renderingRows()}}));
    return table;
}

ParameterTable networkAppearance() {
    static const Table table = asAppearance(
        {
            {.name = "colour-by",
             .label = "Colour by",
             .type = ValueType::Choice,
             .automatic = "cost, or the branch for a file",
             .choices = {"cost", "radius", "order", "branch", "piece", "network", "type"},
             .help = "What the tubes' colour shows."},
            {.name = "colour",
             .label = "Colour",
             .type = ValueType::Colour,
             .fallback = Numbers{1, 0.7, 0.3},
             .onlyFor = {"colour-by", "network"},
             .help = "The network's colour."},
            {.name = "new-type",
             .label = "Type to set",
             .type = ValueType::Choice,
             .fallback = "axon",
             .choices = {"undefined", "soma", "axon", "basal", "apical"},
             .help = "What the tool Set type makes of a branch and all that hangs from it."},
            {.name = "ends",
             .label = "Mark the ends",
             .type = ValueType::Flag,
             .fallback = true,
             .section = "Appearance",
             .help = "A ball on each root, and on each end in the colour of why it stopped."},
            {.name = "in-slices",
             .label = "Show in slices",
             .type = ValueType::Flag,
             .fallback = true,
             .section = "Appearance",
             .help = "Outline the tubes that pass through each slice."},
            {.name = "selected",
             .label = "Selected",
             .type = ValueType::Point,
             .section = "By hand",
             .transformed = transformedPoints,
             .help = "A point on the selected branch."},
            {.name = "anchor",
             .label = "First click",
             .type = ValueType::Point,
             .section = "By hand",
             .transformed = transformedPoints,
             .help = "The first of a tool's two clicks."},
        },
        {"colour-by", "colour", "new-type", "ends", "in-slices", "selected", "anchor"});
    return table;
}

ParameterTable modelAppearance() {
    static const Table table = asAppearance({
        {.name = "tube-radius",
         .label = "Tube radius",
         .unit = "Å",
         .fallback = 0.6,
         .limits = {0.01, 100},
         .slider = {0.1, 3},
         .help = "The radius of the backbone."},
        {.name = "colour-by",
         .label = "Colour by",
         .type = ValueType::Choice,
         .fallback = "chain",
         .choices = {"chain", "model"},
         .help = "A colour for each unbroken stretch of a chain, or one for all."},
        {.name = "colour",
         .label = "Colour",
         .type = ValueType::Colour,
         .fallback = Numbers{1, 0.7, 0.3},
         .onlyFor = {"colour-by", "model"},
         .help = "The model's colour."},
    });
    return table;
}

ParameterTable scanAppearance() {
    static const Table table = [] {
        const std::vector<std::string> withGlyphs{"glyphs", "peaks", "odfs"};
        auto image = imageRows();
        image.front().onlyFor = {"map", "fa", "md",  "ad",    "rd",   "gfa",  "b0",
                                 "wm",  "gm", "csf", "noise", "bias", "mask", "data"};
        return asAppearance(
            joined({
                {"",
                 {{.name = "map",
                   .label = "Show",
                   .type = ValueType::Choice,
                   .fallback = "colour",
                   .choices = {"colour", "fa", "md", "ad", "rd", "gfa", "b0", "tissues", "wm", "gm", "csf", "noise",
                               "bias", "mask", "data"},
                   .help =
                       "The map in the slices. Colour is FA, with red for left-right, green for front-back and blue "
                       "for up-down. Tissues are red for fluid, green for grey matter and blue for white."},
                  {.name = "frame",
                   .label = "Volume number",
                   .type = ValueType::Integer,
                   .fallback = 0.0,
                   .limits = {0},
                   .slider = {0, 0},
                   .onlyFor = {"map", "data"},
                   .help = "Which volume of the scan is shown."}}},
                {"", image},
                {"",
                 {{.name = "glyphs",
                   .label = "Glyphs",
                   .type = ValueType::Choice,
                   .fallback = "none",
                   .choices = {"none", "peaks", "odfs"},
                   .help = "What is drawn in each voxel of the slices."},
                  {.name = "glyph-model",
                   .label = "Glyph model",
                   .type = ValueType::Choice,
                   .fallback = "csd",
                   .choices = {"csd", "csa", "opdt"},
                   .onlyFor = withGlyphs,
                   .help = "The model that the glyphs show; csd stands for the FODs that are tracked."},
                  {.name = "glyph-size",
                   .label = "Glyph size",
                   .fallback = 1.0,
                   .limits = {0.1, 5},
                   .slider = {0.3, 3},
                   .onlyFor = withGlyphs,
                   .help = "At 1, a strong fibre's glyph fills its voxel."}}},
                {"", brushRows("Brush")},
            }),
            {"map", "frame", "glyphs", "glyph-model"});
    }();
    return table;
}

ParameterTable linesAppearance() {
    static const Table table = asAppearance(
        joined({{"Appearance",
                 {
                     {.name = "style",
                      .label = "Style",
                      .type = ValueType::Choice,
                      .fallback = "lines",
                      .choices = {"lines", "tubes"},
                      .help = "Lit lines of a fixed width on screen, or shaded tubes."},
                     {.name = "line-width",
                      .label = "Line width",
                      .unit = "px",
                      .fallback = 1.5,
                      .limits = {0.25, 20},
                      .slider = {0.5, 6},
                      .onlyFor = {"style", "lines"},
                      .help = "The width of the lines in 3D."},
                     {.name = "tube-radius",
                      .label = "Tube radius",
                      .unit = lengthUnit,
                      .automatic = "an eighth of a voxel",
                      .limits = {1e-6},
                      .slider = {0.02, 0.6},
                      .onlyFor = {"style", "tubes"},
                      .help = "The radius of the tubes."},
                     {.name = "colour-by",
                      .label = "Colour by",
                      .type = ValueType::Choice,
                      .fallback = "direction",
                      .choices = {"direction", "bundle", "length", "map"},
                      .help = "What the colour shows."},
                     {.name = "colour",
                      .label = "Colour",
                      .type = ValueType::Colour,
                      .fallback = Numbers{1, 0.7, 0.3},
                      .onlyFor = {"colour-by", "bundle"},
                      .help = "The bundle's colour."},
                     {.name = "colour-image",
                      .label = "Map",
                      .type = ValueType::Image,
                      .automatic = "fa, or the first image in the scene",
                      .onlyFor = {"colour-by", "map"},
                      .help = "The map that colours the lines."},
                     {.name = "opacity",
                      .label = "Opacity",
                      .fallback = 1.0,
                      .limits = {0.005, 1},
                      .slider = {0.01, 1},
                      .logarithmic = true,
                      .help = "Below 1, inner lines show through outer ones."},
                     {.name = "in-slices",
                      .label = "Show in slices",
                      .type = ValueType::Flag,
                      .fallback = true,
                      .help = "Draw the parts of the lines that lie near each slice."},
                     {.name = "long-lines",
                      .label = "Only long lines in 3D",
                      .type = ValueType::Flag,
                      .fallback = false,
                      .help = "Of a whole brain, the 3D view leaves out the shorter lines, which hide the bundles. It "
                              "does not apply with a seed sphere, a region or a connection."},
                 }},
                {"Connectome",
                 {{.name = "graph",
                   .label = "Graph in 3D",
                   .type = ValueType::Flag,
                   .fallback = false,
                   .help = "Draw the connectome as balls and tubes, and of the lines only a chosen connection's."},
                  {.name = "graph-edges",
                   .label = "Edges in the graph",
                   .type = ValueType::Integer,
                   .fallback = 200.0,
                   .limits = {0, 1e6},
                   .slider = {10, 5000},
                   .logarithmic = true,
                   .onlyFor = {"graph", "true"},
                   .help = "How many of the strongest edges are drawn."}}}}),
        {"colour-by", "colour-image", "graph", "graph-edges"});
    return table;
}

} // namespace voxloom
