#pragma once

#include "core/base/Progress.h"
#include "core/base/Volume.h"
#include "core/io/Gradients.h"

namespace voxloom::io {

struct VolumeFile {
    Volume volume;
    /// Empty unless the header holds them.
    Gradients gradients;
};

/// Reads any format that Voxloom knows, by the file's extension.
[[nodiscard]] VolumeFile readVolume(const Path& path, const Progress& progress = ignoreProgress);
/// Writes NIfTI, gzipped if the name ends in .gz.
void writeVolume(const Path& path, const Volume& volume);
/// Throws InputError unless writeVolume knows the path's format.
void requireVolumeFormat(const Path& path);

[[nodiscard]] VolumeFile readNifti(const Path& path, const Progress& progress);
[[nodiscard]] VolumeFile readMif(const Path& path, const Progress& progress);
[[nodiscard]] VolumeFile readNrrd(const Path& path, const Progress& progress);
void writeNifti(const Path& path, const Volume& volume);

/// A volume of this shape (x, y, z, then any further axes, which become frames) with no bytes yet.
/// Throws InputError for a shape that cannot be.
[[nodiscard]] Volume describeVolume(const Path& path, std::vector<double> shape, DataType type);

} // namespace voxloom::io
