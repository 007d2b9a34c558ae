#pragma once

#include "core/base/Note.h"
#include "core/base/Progress.h"
#include "core/data/Volume.h"
#include "core/io/OutputFile.h"
#include "core/io/text/Gradients.h"

namespace voxloom::io {

struct Channel {
    std::string name;
    std::optional<glm::vec3> colour;
};

/// What a file says of the meaning of its values.
struct Legend {
    /// At most one for each channel.
    std::vector<Channel> channels;
    bool isLabels = false;
    /// Its least values are to be shown white.
    bool isInverted = false;
};

/// One axis of an array as a file stores it.
struct Axis {
    /// One of x, y, z, c and t.
    char letter = 'z';
    std::size_t size = 1;
};
/// The slowest first.
using Axes = std::vector<Axis>;

struct VolumeFile {
    Volume volume;
    /// Empty unless the header holds them.
    Gradients gradients;
    /// Frames come in groups of this many channels, one group for each time point.
    int channels = 1;
    /// What had to be assumed.
    std::vector<Note> notes;
    Legend legend;
    /// As they were taken.
    Axes axes;
    /// The names of all the file's images, if it has several, and which of them this is.
    std::vector<std::string> series;
    int seriesNumber = 0;
    /// How many resolutions the image has.
    int levels = 1;
    /// If this is only a part or a coarser level: the grid of the whole. As a reader gives it, that is at its own
    /// level.
    std::optional<Grid> whole;
};

/// What becomes of a folder whose slices are missing, doubled or unevenly apart.
enum class UnevenSlices : std::uint8_t { Ask, Interpolate, Stack };

/// The first voxel, and the one after the last along each axis.
using VoxelBox = std::array<glm::ivec3, 2>;

/// What is to be read of a file.
struct Reading {
    UnevenSlices uneven = UnevenSlices::Ask;
    /// A letter for each stored axis, the slowest first; or empty to go by the file.
    std::string axes;
    /// Nothing leaves the choice to the format.
    std::optional<int> series;
    int level = 0;
    /// A box within the image. Only for a file that readLayout can describe.
    std::optional<VoxelBox> part;
    /// With a part: the channel and the time point that are wanted. A reader may give all frames nonetheless.
    std::optional<glm::ivec2> frame;
};

/// Reads any format that Voxloom knows, by the file's extension; or a folder of slices; or FILE.h5:/DATASET.
[[nodiscard]] VolumeFile readVolume(const Path& path, const Progress& progress = ignoreProgress,
                                    const Reading& reading = {});
/// All that readVolume would give but the voxels, which are not read and may be more than memory holds. It is nothing
/// for a file that cannot be read in parts.
[[nodiscard]] std::optional<VolumeFile> readLayout(const Path& path, Reading reading = {},
                                                   const Progress& progress = ignoreProgress);
/// The same part of a file that is in memory.
[[nodiscard]] VolumeFile partOf(const VolumeFile& file, const VoxelBox& box);
/// The letters of those that are longer than one voxel, and of y and x.
[[nodiscard]] std::string lettersOf(const Axes& axes);

struct RawLayout {
    /// x first.
    std::vector<double> shape;
    DataType type = DataType::UInt8;
    std::uint64_t offset = 0;
    bool bigEndian = false;
};
/// Whether the name is one that files of bare voxels have.
[[nodiscard]] bool isRawFile(const Path& path);
[[nodiscard]] VolumeFile readRaw(const Path& path, const RawLayout& layout, const Progress& progress);

/// In the format of the file's extension. It returns a sentence on what that could not keep.
std::string writeVolume(const Path& path, const Volume& volume, int channels = 1, const Provenance& provenance = {},
                        const Legend& legend = {});
/// An image that is taken a box at a time.
struct BoxSource {
    /// In all frames.
    std::function<Volume(const VoxelBox&)> read;
    /// The memory that writing it may take.
    double bytes = 0;
    Progress progress = ignoreProgress;
};
/// As writeVolume, within that memory.
std::string writeByBoxes(const Path& path, const VolumeFile& layout, const BoxSource& source,
                         const Provenance& provenance);
/// Throws InputError unless the image fits in that memory, or the format is Zarr, or for a single frame one of
/// SliceWriter's.
void requireFormatForBoxes(const Path& path, const Volume& layout, double bytes);
/// Those that readVolume knows, such as ".nii".
[[nodiscard]] std::vector<std::string> volumeExtensions();
/// Throws InputError unless writeVolume knows the path's format.
void requireVolumeFormat(const Path& path);

} // namespace voxloom::io
