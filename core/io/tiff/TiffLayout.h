#pragma once

#include "core/base/Error.h"

#include <glm/vec2.hpp>
#include <glm/vec3.hpp>

namespace voxloom::io {

/// How a TIFF's pages make up a volume, as ImageJ or OME put it in the first page's description.
struct TiffLayout {
    /// The numbers of slices, channels and time points; zeros where nothing is said.
    glm::dvec3 sizes{0};
    /// The letters Z, C and T, from the one that changes fastest from page to page.
    std::string order = "CZT";
    /// Zero where unknown.
    glm::dvec3 spacing{0};
    std::string unit;
    /// ImageJ lists only the first page of a stack over 4 GB, and puts the others straight after it.
    bool mayOmitPages = false;
};

/// `pixelSize` is the inverse of the resolution tags.
[[nodiscard]] TiffLayout parseTiffLayout(const Path& path, const std::string& description, glm::dvec2 pixelSize,
                                         bool perCentimetre);

} // namespace voxloom::io
