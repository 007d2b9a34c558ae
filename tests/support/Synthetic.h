#pragma once

#include "core/io/image/VolumeFile.h"
#include "core/track/fit/Harmonics.h"

// Images whose right answers are known.

namespace voxloom::test {

/// Centred on the origin.
[[nodiscard]] Grid centredGrid(glm::ivec3 shape, glm::dvec3 spacing);

/// An image with `value(world position, frame)` in each voxel. Returns the file's name.
std::string writeImage(const Path& file, const Grid& grid, int frames,
                       const std::function<double(glm::dvec3, int)>& value);

/// The coefficients of (axis · direction)^8, whose peak is 1.
[[nodiscard]] track::Harmonics lobeAlong(glm::dvec3 axis);

/// An FOD image with a lobe along each of the vectors that `fibres` gives, as high as it is long.
std::string writeFod(const Path& file, const Grid& grid,
                     const std::function<std::vector<glm::dvec3>(glm::dvec3)>& fibres);

/// With its .bval and .bvec.
std::string writeScan(const Path& file, const io::VolumeFile& scan);

/// The same image in the world, stored in another order.
[[nodiscard]] Volume restored(const Volume& volume, const Orientation& orientation);

} // namespace voxloom::test
