// The parameters by which images are read.

#include "core/image/Images.h"

namespace voxloom {

std::vector<Parameter> choiceOfImageRows() {
    return {{.name = "series",
             .label = "Series",
             .type = ValueType::Integer,
             .stage = Stage::Load,
             .automatic = "the largest of a DICOM study or an HDF5 file, or else the first",
             .limits = {0, 1e9},
             .isHandEdit = true,
             .isListed = true,
             .help = "Which of several images, positions or scenes, counted from 0."},
            {.name = "axes",
             .label = "Axes",
             .type = ValueType::Text,
             .stage = Stage::Load,
             .automatic = "what the file says",
             .section = "Voxel size",
             .isHandEdit = true,
             .help = "A letter of x, y, z, c and t for each of the file's axes, the slowest first, as in zcyx."},
            {.name = "level",
             .label = "Resolution",
             .type = ValueType::Integer,
             .stage = Stage::Load,
             .fallback = 0.0,
             .limits = {0, 100},
             .isHandEdit = true,
             .isListed = true,
             .help = "Which resolution of an OME-Zarr or IMS file, from 0 for the finest."}};
}

Parameters choiceOfImageIn(const Parameters& recipe) {
    Parameters choice(fileParameters());
    for (const auto& row : choiceOfImageRows()) {
        choice.set(row.name, recipe.isSet(row.name) ? recipe.get(row.name) : Value());
    }
    return choice;
}

ParameterTable fileParameters() {
    static const std::vector<std::string> units{"m", "cm", "mm", "um", "nm", "angstrom", "voxel"};
    static const std::vector<Parameter> table = joined({
        {"", choiceOfImageRows()},
        {"Voxel size",
         {{.name = "spacing",
           .label = "Voxel size",
           .type = ValueType::List,
           .stage = Stage::Load,
           .automatic = "the file's",
           .isHandEdit = true,
           .help = "The size of a voxel along x, y and z, or one size for all three. It is that of the finest level."},
          {.name = "unit",
           .label = "Unit",
           .type = ValueType::Choice,
           .stage = Stage::Load,
           .automatic = "the file's, or um for a size that it lacks",
           .choices = units,
           .isHandEdit = true,
           .help = "The unit that the voxel size is in."},
          {.name = "uneven-slices",
           .label = "Uneven slices",
           .type = ValueType::Choice,
           .stage = Stage::Load,
           .fallback = "ask",
           .choices = {"ask", "interpolate", "stack"},
           .help = "For a folder whose slices are missing, doubled or unevenly apart: stop; blend even slices from "
                   "those that there are; or take them as even."},
          {.name = "affine",
           .type = ValueType::List,
           .stage = Stage::Load,
           .groupSize = 12,
           .isHandEdit = true,
           .help = "The three rows of a matrix from voxels to the world, in place of the file's. The window gives one "
                   "to a layer that it puts with the others."},
          {.name = "affine-unit",
           .type = ValueType::Choice,
           .stage = Stage::Load,
           .automatic = "the image's",
           .choices = units,
           .isHandEdit = true,
           .help = "The unit of that matrix."}}},
        {"Part",
         {{.name = "within",
           .label = "Voxels",
           .type = ValueType::Text,
           .stage = Stage::Load,
           .automatic = "all",
           .exclusiveGroup = "part",
           .isHandEdit = true,
           .help = "Read only the voxels X0:X1,Y0:Y1,Z0:Z1 of the level, counted from 0 and without the upper ends."},
          {.name = "around",
           .label = "Around",
           .type = ValueType::Point,
           .stage = Stage::Load,
           .exclusiveGroup = "part",
           .isHandEdit = true,
           .help = "Read only a cube of voxels around this point of the world."},
          {.name = "side",
           .label = "Side of the cube",
           .type = ValueType::Integer,
           .stage = Stage::Load,
           .unit = "voxels",
           .fallback = 512.0,
           .limits = {1, 1e6},
           .slider = {64, 1024},
           .logarithmic = true,
           .isHandEdit = true,
           .help = "The side of the cube that --around reads."}}},
        {"Raw layout",
         {{.name = "raw-shape",
           .label = "Shape",
           .type = ValueType::List,
           .stage = Stage::Load,
           .help = "Read the file as bare voxels, with this many along x, y and z, and x fastest."},
          {.name = "raw-type",
           .label = "Type",
           .type = ValueType::Choice,
           .stage = Stage::Load,
           .fallback = "uint8",
           .choices = {dataTypeNames.begin(), dataTypeNames.end()},
           .help = "The type of a raw file's voxels."},
          {.name = "raw-offset",
           .label = "Header",
           .type = ValueType::Integer,
           .stage = Stage::Load,
           .unit = "bytes",
           .fallback = 0.0,
           .limits = {0, 1e15},
           .slider = {0, 4096},
           .help = "What comes before a raw file's voxels."},
          {.name = "raw-big-endian",
           .label = "Big-endian",
           .type = ValueType::Flag,
           .stage = Stage::Load,
           .fallback = false,
           .help = "A raw file's voxels have their highest byte first."}}},
    });
    return table;
}

ParameterTable imageParameters() {
    const auto number = [](const char* name, const char* label, const char* help) {
        return Parameter{.name = name,
                         .label = label,
                         .type = ValueType::Integer,
                         .stage = Stage::Load,
                         .fallback = 0.0,
                         .limits = {0},
                         .slider = {0, 0},
                         .help = help};
    };
    static const std::vector<Parameter> table =
        joined({{"",
                 {number("channel", "Channel", "Which channel, counted from 0."),
                  number("time", "Time point", "Which time point, or which volume of a 4D image, counted from 0.")}},
                {"", {fileParameters().begin(), fileParameters().end()}}});
    return table;
}

} // namespace voxloom
