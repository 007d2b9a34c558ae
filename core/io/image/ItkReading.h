#pragma once

#include "core/io/image/VolumeFile.h"

namespace itk {
class ImageIOBase;
}

namespace voxloom::io {

/// Through one of ITK's readers, which are in LPS. `format` is what the file is said not to be, if that fails.
[[nodiscard]] VolumeFile readWithItk(itk::ImageIOBase& reader, const Path& path, double storedBytes,
                                     const std::string& format);

/// The matrix of a file's linear transform, or of its composite of such, as it is stored.
[[nodiscard]] glm::dmat4 readItkTransform(const Path& path, bool isForMatlab);

} // namespace voxloom::io
