#include "core/scene/Looks.h"

namespace voxloom {
namespace {

using enum ValueType;
using Table = std::vector<Parameter>;

Table asLook(Table table) {
    for (auto& row : table) {
        row.stage = Stage::Look;
    }
    return table;
}

Table imageRows() {
    return {
        {.name = "frame",
         .label = "Volume number",
         .type = Integer,
         .fallback = 0.0,
         .limits = {0},
         .slider = {0, 0},
         .help = "Which volume of a 4D image is shown."},
        {.name = "colour-map",
         .label = "Colour map",
         .type = Choice,
         .fallback = "grey",
         .choices = {"grey", "hot", "viridis", "labels"},
         .help = "How values become colours; labels gives each whole number a colour of its own."},
        {.name = "level",
         .label = "Level",
         .automatic = "from the values",
         .help = "The value in the middle of the colour map."},
        {.name = "window",
         .label = "Window",
         .automatic = "from the values",
         .limits = {1e-30},
         .help = "The range of values that the colour map covers."},
        {.name = "opacity",
         .label = "Opacity",
         .fallback = 1.0,
         .limits = {0, 1},
         .slider = {0, 1},
         .help = "How much the image hides those below it."},
        {.name = "smooth", .label = "Interpolate", .type = Flag, .fallback = true, .help = "Blend between voxels."},
    };
}

} // namespace

ParameterTable volumeLook() {
    static const Table table = asLook(imageRows());
    return table;
}

ParameterTable scanLook() {
    static const Table table = [] {
        const std::vector<std::string> withGlyphs{"glyphs", "peaks", "odfs"};
        auto image = imageRows();
        image.front().onlyFor = {"map", "data"};
        image.at(1).onlyFor = {"map", "fa", "md", "gfa", "b0", "mask", "data"};
        return asLook(joined({
            {"",
             {{.name = "map",
               .label = "Show",
               .type = Choice,
               .fallback = "colour",
               .choices = {"colour", "fa", "md", "gfa", "b0", "mask", "data"},
               .help = "The map in the slices. Colour is FA, with red for left-right, green for front-back and blue "
                       "for up-down."}}},
            {"", image},
            {"",
             {{.name = "glyphs",
               .label = "Glyphs",
               .type = Choice,
               .fallback = "none",
               .choices = {"none", "peaks", "odfs"},
               .help = "What is drawn in each voxel of the slices."},
              {.name = "glyph-model",
               .label = "Glyph model",
               .type = Choice,
               .fallback = "csd",
               .choices = {"csd", "csa", "opdt"},
               .onlyFor = withGlyphs,
               .help = "The model that the glyphs show."},
              {.name = "glyph-size",
               .label = "Glyph size",
               .fallback = 1.0,
               .limits = {0.1, 5},
               .slider = {0.3, 3},
               .onlyFor = withGlyphs,
               .help = "At 1, a strong fibre's glyph fills its voxel."}}},
        }));
    }();
    return table;
}

ParameterTable linesLook() {
    static const Table table = asLook(joined({{"Appearance",
                                               {
                                                   {.name = "style",
                                                    .label = "Style",
                                                    .type = Choice,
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
                                                    .type = Choice,
                                                    .fallback = "direction",
                                                    .choices = {"direction", "bundle", "length", "map"},
                                                    .help = "What the colour shows."},
                                                   {.name = "colour",
                                                    .label = "Colour",
                                                    .type = Colour,
                                                    .fallback = Numbers{1, 0.7, 0.3},
                                                    .onlyFor = {"colour-by", "bundle"},
                                                    .help = "The bundle's colour."},
                                                   {.name = "colour-image",
                                                    .label = "Map",
                                                    .type = Image,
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
                                                    .type = Flag,
                                                    .fallback = true,
                                                    .help = "Draw the parts of the lines that lie near each slice."},
                                               }}}));
    return table;
}

ParameterTable viewLook() {
    static const Table table = asLook(joined({{"View",
                                               {
                                                   {.name = "planes",
                                                    .label = "Slices in 3D",
                                                    .type = Choice,
                                                    .fallback = "all",
                                                    .choices = {"all", "axial", "coronal", "sagittal", "none"},
                                                    .help = "The slice planes that the 3D view shows."},
                                                   {.name = "plane-opacity",
                                                    .label = "Slice opacity in 3D",
                                                    .fallback = 0.55,
                                                    .limits = {0, 1},
                                                    .slider = {0, 1},
                                                    .help = "How much the planes hide what is behind them."},
                                                   {.name = "occlusion",
                                                    .label = "Ambient occlusion",
                                                    .type = Flag,
                                                    .fallback = false,
                                                    .help = "Darken lines that lie deep between others."},
                                                   {.name = "slab",
                                                    .label = "Slab thickness",
                                                    .unit = lengthUnit,
                                                    .automatic = "one voxel",
                                                    .limits = {1e-6},
                                                    .slider = {0.2, 20},
                                                    .help = "The thickness within which lines show in a slice."},
                                                   {.name = "crosshair",
                                                    .label = "Crosshair",
                                                    .type = Flag,
                                                    .fallback = true,
                                                    .help = "Mark where the slices meet."},
                                               }}}));
    return table;
}

} // namespace voxloom
