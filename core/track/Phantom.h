#pragma once

#include "core/io/image/VolumeFile.h"

namespace voxloom::track {

/// The name by which the phantom is opened like a file.
inline constexpr const char* phantomPath = "demo:track";

/// A generated diffusion scan of a round body, in 2 mm voxels around the origin, with a little noise. Two straight
/// bundles, along x and along y and 66 mm long, cross at the origin. A ring, an arch and a helix curve around them.
[[nodiscard]] io::VolumeFile makePhantom();

} // namespace voxloom::track
