#pragma once

#include "core/base/Error.h"
#include "core/data/Volume.h"

namespace voxloom {

/// The volumes of MRtrix3's five-tissue image, in their order (Smith et al., NeuroImage 2012).
enum class Tissue : std::uint8_t { Cortex, DeepGrey, White, Fluid, Lesion, Outside };
inline constexpr int tissueCount = static_cast<int>(Tissue::Outside);

/// A five-tissue image as it is; or one that is made from FreeSurfer's labels, from FAST's (1 fluid, 2 grey, 3 white),
/// or from a probability of white matter, whose rest is grey. Throws InputError for any other image.
[[nodiscard]] VolumePtr fiveTissuesOf(const VolumePtr& image, const Path& name);

} // namespace voxloom
