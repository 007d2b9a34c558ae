#pragma once

#include "core/io/mesh/MeshFile.h"
#include "core/segment/Results.h"

namespace voxloom::render {

/// A closed, smoothed surface around each of these regions, or around every one if none is given. It needs no OpenGL.
[[nodiscard]] std::vector<io::Mesh> surfacesOf(const segment::Segmentation& segmentation,
                                               std::vector<segment::Index> regions,
                                               const Progress& progress = ignoreProgress);

} // namespace voxloom::render
