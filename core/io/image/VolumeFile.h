#pragma once

#include "core/base/Note.h"
#include "core/base/Progress.h"
#include "core/data/Volume.h"
#include "core/io/OutputFile.h"
#include "core/io/text/Gradients.h"

namespace voxloom::io {

struct VolumeFile {
    Volume volume;
    /// Empty unless the header holds them.
    Gradients gradients;
    /// Frames come in groups of this many channels, one group for each time point.
    int channels = 1;
    /// What had to be assumed.
    std::vector<Note> notes;
};

/// What becomes of a folder whose slices are missing, doubled or unevenly apart.
enum class UnevenSlices : std::uint8_t { Ask, Interpolate, Stack };

/// Reads any format that Voxloom knows, by the file's extension; or a folder of slices; or FILE.h5:/DATASET.
[[nodiscard]] VolumeFile readVolume(const Path& path, const Progress& progress = ignoreProgress,
                                    UnevenSlices uneven = UnevenSlices::Ask);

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

/// Writes NIfTI, MRC, TIFF or NRRD, by the file's extension, and returns a sentence on what the format could not keep.
std::string writeVolume(const Path& path, const Volume& volume, int channels = 1, const Provenance& provenance = {});
/// Those that readVolume knows, such as ".nii".
[[nodiscard]] std::vector<std::string> volumeExtensions();
/// Throws InputError unless writeVolume knows the path's format.
void requireVolumeFormat(const Path& path);

} // namespace voxloom::io
