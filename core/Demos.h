#pragma once

#include "core/io/image/VolumeFile.h"

namespace voxloom {

/// A generated data set, which opens like a file.
struct Demo {
    /// As --demo takes it.
    std::string engine;
    /// As in "Open the ... demo".
    std::string activity;
    std::string layerName;
    /// Null for a scan, which is no image.
    io::VolumeFile (*make)();

    [[nodiscard]] Path path() const { return "demo:" + engine; }
};

[[nodiscard]] std::span<const Demo> demos();
/// Null for any other path.
[[nodiscard]] const Demo* demoAt(const Path& path);

} // namespace voxloom
