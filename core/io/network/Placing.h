#pragma once

#include "core/io/network/Swc.h"

namespace voxloom {

/// One of the choices of "coordinates": that which the file names, or else that which puts its nodes where the volume
/// stands out most. The volume may be null.
[[nodiscard]] std::string likelyCoordinates(const io::SwcFile& file, const Volume* volume);
/// From the file's numbers to the world.
[[nodiscard]] glm::dmat4 placementOf(const io::SwcFile& file, const std::string& coordinates, const Grid& grid);
/// In the world. A file that names its unit is converted to the grid's.
[[nodiscard]] Network placed(const io::SwcFile& file, const std::string& coordinates, const Grid& grid);
/// For a network with no volume: voxels about as fine as its thin tubes, in a box around it.
[[nodiscard]] Grid gridAround(const Network& network, const std::string& unit);

} // namespace voxloom
