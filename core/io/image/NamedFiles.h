#pragma once

#include "core/io/image/VolumeFile.h"

namespace voxloom::io {

/// Files whose names give their slices, channels, times and positions, as in "s_z03_ch01.tif" or "DAPI_t2.png".
struct NamedFiles {
    /// With 's' for positions, the slowest first.
    Axes axes;
    /// In the order of those.
    std::vector<Path> files;
    /// For channels and positions, as the names have them.
    std::map<char, std::vector<std::string>> labels;
};

/// Nothing if the names number only slices, or have no common form. Throws InputError if one of a set is missing.
[[nodiscard]] std::optional<NamedFiles> namedFilesOf(const Path& folder, const std::vector<Path>& files,
                                                     bool areStacks);

} // namespace voxloom::io
