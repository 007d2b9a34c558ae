#include "core/reconstruct/Tables.h"

namespace voxloom::reconstruct {
namespace {

using Table = std::vector<Parameter>;

Table mainRows() {
    return {
        {.name = "center",
         .label = "Centre of rotation",
         .unit = "pixels",
         .fallback = "auto",
         .limits = {-1e6, 1e6},
         .choices = {"auto"},
         .help = "The detector column that the axis falls on, counted from 0 before binning; or auto, to find it."},
        {.name = "filter",
         .label = "Filter",
         .type = ValueType::Choice,
         .fallback = "ram-lak",
         .choices = {"ram-lak", "shepp-logan", "cosine", "hamming", "hann", "tukey", "lanczos"},
         .help = "The ramp alone, which is sharpest, or with a window that damps noise."},
        {.name = "cut-off",
         .label = "Cut-off",
         .fallback = 1.0,
         .limits = {0.01, 1},
         .slider = {0.05, 1},
         .help = "Where the filter's window ends, as a share of the highest frequency."},
        {.name = "padding",
         .label = "Padding",
         .type = ValueType::Choice,
         .automatic = "round if the sample reaches beyond the detector, and else zeros",
         .choices = {"zeros", "edge", "round"},
         .help = "What lies beyond the detector: nothing, the edge's value, or that value falling off as through a "
                 "cylinder."},
        {.name = "remove-stripes",
         .label = "Remove rings",
         .type = ValueType::Flag,
         .fallback = false,
         .help = "Take from each column of a sinogram what its mean has over those of its neighbours."},
        {.name = "stripe-width",
         .label = "Widest ring",
         .type = ValueType::Integer,
         .unit = "pixels",
         .fallback = 6.0,
         .limits = {1, 50},
         .slider = {1, 30},
         .onlyFor = {"remove-stripes", "true"},
         .help = "The neighbours on each side that a column is compared with."},
        {.name = "paganin",
         .label = "Retrieve phase",
         .type = ValueType::Flag,
         .fallback = false,
         .help = "Paganin's filter, for a sample of one material in a beam that has travelled on to the detector."},
        {.name = "delta-beta",
         .label = "Delta over beta",
         .fallback = 100.0,
         .limits = {0, 1e6},
         .slider = {1, 3000},
         .logarithmic = true,
         .onlyFor = {"paganin", "true"},
         .help = "The ratio of the material's refractive index decrement to its absorption index."},
        {.name = "energy",
         .label = "Energy",
         .unit = "keV",
         .automatic = "the file's",
         .limits = {1e-3, 1e6},
         .slider = {5, 100},
         .onlyFor = {"paganin", "true"},
         .help = "The beam's energy."},
        {.name = "distance",
         .label = "Distance",
         .unit = "mm",
         .automatic = "the file's",
         .limits = {1e-6, 1e7},
         .slider = {1, 2000},
         .logarithmic = true,
         .onlyFor = {"paganin", "true"},
         .help = "From the sample to the detector."},
    };
}

Table regionRows() {
    return {
        {.name = "binning",
         .label = "Binning",
         .type = ValueType::Integer,
         .automatic = "1, or in the window as much as fits the scan in memory",
         .limits = {1, 64},
         .slider = {1, 8},
         .help = "The detector pixels along each side of one that is reconstructed from."},
        {.name = "slices",
         .label = "Slices",
         .type = ValueType::Text,
         .automatic = "all",
         .help = "A:B is from detector row A up to B, without B, counted from 0 after binning."},
        {.name = "size",
         .label = "Size",
         .type = ValueType::List,
         .automatic = "the detector's width, or all that a full turn sees with its axis near an edge",
         .help = "A slice's voxels along x and y, or one number for both."},
        {.name = "offset",
         .label = "Offset",
         .type = ValueType::List,
         .automatic = "0,0",
         .groupSize = 2,
         .help = "How far the slice's middle voxel lies from the axis along x and y, in voxels."},
        {.name = "method",
         .label = "Method",
         .type = ValueType::Choice,
         .fallback = "auto",
         .choices = {"auto", "direct", "fourier"},
         .help = "Backprojection, or gridding in Fourier space; auto takes that for scans of at least 64 rows, 1,024 "
                 "columns and 720 angles."},
    };
}

Table inputRows() {
    Table rows{
        {.name = "values",
         .label = "Values are",
         .type = ValueType::Choice,
         .automatic = "what the flats, the metadata or the data show",
         .choices = {"counts", "transmission", "attenuation", "bright-field", "dark-field"},
         .help = "Counts need flats, darks and the logarithm; transmission only the logarithm; attenuation and a dark "
                 "field nothing. A bright field whose zero is lost is only inverted."},
        {.name = "angles",
         .label = "Angles",
         .type = ValueType::RangeOrFile,
         .automatic = "the file's, or else even steps over the half turn or full turn that the projections show",
         .help = "FIRST:LAST in degrees, both included; or an .mdoc, or a file with one angle for each projection."},
        {.name = "angle-unit",
         .label = "Angles are in",
         .type = ValueType::Choice,
         .automatic = "the file's unit, or else the one that their span suits",
         .choices = {"degrees", "radians"},
         .help = "The unit of the angles."},
        {.name = "layout",
         .label = "Pages are",
         .type = ValueType::Choice,
         .automatic = "what the angles' count, the content or the name shows",
         .choices = {"projections", "sinograms"},
         .help = "What each page of a TIFF or MRC stack is."},
        {.name = "flats",
         .label = "Flats",
         .type = ValueType::File,
         .isOfSpecimen = true,
         .help = "Images of the beam with no sample: a stack, or a folder of TIFFs."},
        {.name = "darks",
         .label = "Darks",
         .type = ValueType::File,
         .isOfSpecimen = true,
         .help = "Images with no beam."},
        {.name = "shifts",
         .label = "Axis shifts",
         .type = ValueType::File,
         .isOfSpecimen = true,
         .help = "A file of what to add to the centre for each projection, in pixels."},
        {.name = "center-row",
         .label = "Row for the centre",
         .type = ValueType::Integer,
         .automatic = "the nearest to the middle that holds the sample",
         .limits = {0, 1e6},
         .help = "The detector row around which the centre is found and the values are recognised."},
    };
    for (auto& row : rows) {
        row.stage = Stage::Load;
    }
    rows.push_back({.name = "pixel-size",
                    .label = "Pixel size",
                    .unit = "µm",
                    .automatic = "the file's",
                    .limits = {1e-9, 1e9},
                    .slider = {0.05, 100},
                    .logarithmic = true,
                    .help = "The size of a detector pixel at the sample, before binning."});
    return rows;
}

} // namespace

ParameterTable reconstructParameters() {
    static const Table table = joined({{"", mainRows()}, {"Region", regionRows()}, {"Scan", inputRows()}});
    return table;
}

} // namespace voxloom::reconstruct
