#pragma once

#include "core/data/Labels.h"
#include "core/io/mesh/MeshFile.h"

namespace voxloom::render {

/// A closed, smoothed surface around each of these regions, or around every one if none is given. It needs no OpenGL.
[[nodiscard]] std::vector<io::Mesh> surfacesOf(const Segmentation& segmentation, std::vector<std::uint32_t> regions,
                                               const Progress& progress = ignoreProgress);

} // namespace voxloom::render
