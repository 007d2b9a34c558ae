#pragma once

#include "core/image/Images.h"
#include "core/io/text/Gradients.h"

namespace voxloom {

enum class DiffusionScanKind : std::uint8_t { Plain, Diffusion, Fod, Peaks };
/// What a plain image may hold, with as many volumes as an FOD has.
enum class Lookalike : std::uint8_t { None, Tensors, Vectors };

/// An image file, with what its frames turned out to be.
struct DiffusionScan {
    Path path;
    VolumePtr volume;
    Gradients gradients;
    DiffusionScanKind kind = DiffusionScanKind::Plain;
    /// As in VolumeFile.
    int channels = 1;
    std::vector<Note> notes;
    std::shared_ptr<const io::VolumeFile> file;
    Lookalike lookalike = Lookalike::None;
};

/// Gradients come from the files given, or else from the header, or else from beside the image.
[[nodiscard]] DiffusionScan scanOf(const Path& path, const std::shared_ptr<const io::VolumeFile>& image,
                                   const io::GradientFiles& gradientFiles);
/// Reads the image too.
[[nodiscard]] DiffusionScan loadScan(const Path& path, const Parameters& recipe = Parameters(fileParameters()));

/// The same, but a fault in the gradient table becomes a warning on a plain image.
[[nodiscard]] DiffusionScan scanEvenWithoutGradients(const Path& path, const Parameters& recipe,
                                                     const Progress& progress);

/// Throws InputError for a plain image, with what it lacks.
void requireDirections(const DiffusionScan& scan);

[[nodiscard]] inline std::size_t footprint(const DiffusionScan& scan) {
    return scan.volume->bytes.size();
}

} // namespace voxloom
