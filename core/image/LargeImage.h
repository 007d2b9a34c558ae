#pragma once

#include "core/base/Progress.h"
#include "core/compute/Canvas.h"
#include "core/pipeline/Source.h"

namespace voxloom {

/// An image that is read a box at a time, by any threads.
struct LargeImage {
    /// It has no bytes.
    Volume header;
    /// The box lies within the image. Of the volume's geometry, only the shape counts.
    std::function<Volume(const Block&, const Progress&)> reader;
    /// Why a box costs much more than its voxels, if it does.
    enum Cost : std::uint8_t { Plain, WholeSlices, Remote } cost = Plain;
    /// For a frame of a file, with its imageParameters().
    std::optional<Source> source;

    /// In its place in the world.
    [[nodiscard]] Volume read(const Block& box, const Progress& progress = ignoreProgress) const;
    [[nodiscard]] double voxelBytes() const { return static_cast<double>(sizeOf(header.type)) * header.frames; }
};

/// The levels of an image that are finer than the one which a layer holds, the finest first.
struct FinerLevels {
    std::vector<LargeImage> levels;
    /// Names all that their voxels depend on.
    std::string key;
};
[[nodiscard]] inline std::size_t footprint(const FinerLevels& /*levels*/) {
    return 0;
}

/// One frame of a volume that is in memory.
[[nodiscard]] LargeImage largeImageOf(const VolumePtr& volume, int frame = 0);
/// With the frames of each, which have one grid and one type.
[[nodiscard]] LargeImage stacked(std::vector<LargeImage> images);

/// Calls `work` for each number below `count` that `boxOf` has a box for, with that box's voxels. The next are read
/// meanwhile.
void forEachBox(const LargeImage& image, std::size_t count,
                const std::function<std::optional<Block>(std::size_t)>& boxOf,
                const std::function<void(std::size_t, const Block&, Volume)>& work, const std::string& stage,
                const Progress& progress);

} // namespace voxloom
