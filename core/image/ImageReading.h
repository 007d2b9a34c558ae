#pragma once

#include "core/image/Images.h"

// The steps of reading an image by a recipe, which Images keeps apart in its cache.

namespace voxloom {

/// The recipe's series, level and part, with the geometry that the file gives.
[[nodiscard]] io::VolumeFile readAsStored(const Path& path, const Parameters& recipe, const Progress& progress);
/// Whether a recipe changes that geometry.
[[nodiscard]] bool isCorrected(const Parameters& recipe);
[[nodiscard]] io::VolumeFile corrected(io::VolumeFile file, const Parameters& recipe);
/// It has no `large` for a file that cannot be read in parts.
[[nodiscard]] Frame largeFrameOf(const Path& path, const Parameters& recipe, const std::string& key,
                                 const Progress& progress);

} // namespace voxloom
