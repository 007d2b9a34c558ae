#pragma once

#include "core/io/image/VolumeFile.h"
#include "core/io/tiff/TiffReader.h"

namespace voxloom::io {

/// How pages make up one image, as ImageJ, OME, Zeiss or tifffile describe it.
struct TiffLayout {
    struct Place {
        /// Among `files`.
        std::size_t file = 0;
        /// Among that file's pages.
        std::size_t page = 0;
    };
    /// Those along which the pages follow each other.
    Axes axes;
    /// If a page is not one plane of y and x, the axes of all pages' samples together.
    Axes arrayAxes;
    std::vector<Place> places;
    /// Empty for the file itself alone.
    std::vector<Path> files;
    /// Only the first page is listed, and the others lie straight after it.
    bool omitsPages = false;
    /// Zero where unknown.
    glm::dvec3 spacing{0};
    std::string unit;
    double slope = 1;
    double intercept = 0;
    double seconds = 0;
    /// With the legend, the series and the notes.
    VolumeFile facts;
};

/// The reader must be at its first page.
[[nodiscard]] TiffLayout layoutOf(const TiffReader& reader, const std::vector<Page>& pages, const Reading& reading);
/// Nothing unless the description is OME's, and more than that of a set whose other files are not there.
[[nodiscard]] std::optional<TiffLayout> omeLayoutOf(const Path& path, const std::vector<Page>& pages,
                                                    const Reading& reading);
/// Sets the places to pages that follow each other from the first. Throws InputError if there are too few.
void takePages(TiffLayout& layout, const Path& path, std::size_t first, std::size_t available);
[[nodiscard]] std::string omeDescriptionOf(const Volume& volume, int channels, const Legend& legend,
                                           const std::string& comment);
/// What a description has in plain text, or OME's as that of its image.
[[nodiscard]] std::string commentIn(const std::string& description);

} // namespace voxloom::io
