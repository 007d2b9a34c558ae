#pragma once

#include "core/base/Note.h"
#include "core/base/Progress.h"
#include "core/base/Volume.h"
#include "core/io/Gradients.h"

namespace voxloom::track {

enum class ScanKind : std::uint8_t { Plain, Diffusion, Fod };

/// An image file, with what its frames turned out to be.
struct Scan {
    Path path;
    VolumePtr volume;
    Gradients gradients;
    ScanKind kind = ScanKind::Plain;
    /// As in VolumeFile.
    int channels = 1;
    std::vector<Note> notes;
};

/// Reads an image, or makes the phantom if the path is phantomPath. Gradients come from the files given, or else from
/// the header, or else from beside the image.
[[nodiscard]] Scan loadScan(const Path& path, const io::GradientFiles& gradientFiles, const Progress& progress);

/// Throws InputError for a plain image, with what it lacks.
void requireDirections(const Scan& scan);

[[nodiscard]] inline std::size_t footprint(const Scan& scan) {
    return scan.volume->bytes.size();
}

} // namespace voxloom::track
