#pragma once

#include "core/base/Progress.h"
#include "core/data/Volume.h"
#include "core/io/OutputFile.h"

namespace voxloom::io {

/// One plane of a DICOM file. Its geometry is in LPS.
struct DicomFrame {
    std::optional<glm::dvec3> origin;
    /// The steps along a row and down a column, and the unit normal.
    glm::dmat3 axes{1};
    /// From one slice to the next, as the file says; zero if it does not.
    double spacing = 0;
    double slope = 1;
    double intercept = 0;
    /// Of a segmentation, from 1.
    int segment = 0;
    /// Orders the frames at one place.
    std::vector<double> order;
};

struct DicomHeader {
    Path file;
    /// The same for the files that make one image.
    std::string seriesKey;
    double seriesNumber = 0;
    std::string title;
    std::string modality;
    glm::ivec2 size{0};
    int bits = 0;
    bool isColour = false;
    bool isInverted = false;
    bool hasPixelSize = false;
    /// Its picture is a grid of slices.
    bool isMosaic = false;
    double repetitionSeconds = 0;
    std::map<int, std::string> segmentNames;
    std::vector<DicomFrame> frames;
};

/// Nothing for an object with no image, such as a report or a list of files.
[[nodiscard]] std::optional<DicomHeader> readDicomHeader(const Path& file);
/// With its frames along z, as they are stored; in colour, with three volumes.
[[nodiscard]] Volume readDicomPixels(const DicomHeader& header);

} // namespace voxloom::io
