#pragma once

#include "core/io/image/VolumeFile.h"

namespace voxloom::segment {

/// The name by which the demo is opened like a file.
inline constexpr const char* nucleiPath = "demo:segment";

/// In µm.
struct Nucleus {
    glm::dvec3 centre;
    double radius;
};

/// A cluster of balls, of which many touch.
[[nodiscard]] std::vector<Nucleus> demoNuclei();
/// Their 8-bit fluorescence, uneven and with noise, in voxels of 0.15 × 0.15 × 0.3 µm.
[[nodiscard]] io::VolumeFile makeNuclei();

} // namespace voxloom::segment
