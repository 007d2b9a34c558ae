#pragma once

#include "core/io/image/VolumeFile.h"

namespace voxloom::io {

/// One series, through the program dcm2niix, which knows each maker's mosaics and gradients. `name` is for messages.
[[nodiscard]] VolumeFile readWithDcm2niix(const Path& name, const std::vector<Path>& files, const Progress& progress);

} // namespace voxloom::io
