#pragma once

#include "core/io/image/VolumeFile.h"

// Each format's own reader and writer, and what they have in common. Others go through VolumeFile.h.

namespace voxloom::io {

[[nodiscard]] VolumeFile readNifti(const Path& path, const Progress& progress);
[[nodiscard]] VolumeFile readMif(const Path& path, const Progress& progress);
[[nodiscard]] VolumeFile readNrrd(const Path& path, const Progress& progress);
[[nodiscard]] VolumeFile readMrc(const Path& path, const Progress& progress);
[[nodiscard]] VolumeFile readTiff(const Path& path, const Progress& progress);
[[nodiscard]] VolumeFile readMetaImage(const Path& path, const Progress& progress);
/// With no dataset named, the largest that has two to five dimensions.
[[nodiscard]] VolumeFile readHdf5(const Path& path, const std::string& dataset, const Progress& progress);
/// The largest series among the files, which are those of `name`, a folder, or just that file.
[[nodiscard]] VolumeFile readDicom(const Path& name, const std::vector<Path>& files, UnevenSlices uneven,
                                   const Progress& progress);
/// The TIFF or DICOM slices in a folder.
[[nodiscard]] VolumeFile readFolder(const Path& folder, UnevenSlices uneven, const Progress& progress);
[[nodiscard]] bool isTiffName(const Path& path);
[[nodiscard]] Provenance niftiProvenance(const Path& path);
[[nodiscard]] std::string mrcLabelsOf(const Path& path);
/// Those of its external links and virtual datasets, as it names them.
[[nodiscard]] std::vector<Path> filesLinkedFromHdf5(const Path& path);
[[nodiscard]] bool isDicom(const Path& file);

void writeNifti(const Path& path, const Volume& volume, const Provenance& provenance);
void writeNrrd(const Path& path, const Volume& volume, const Provenance& provenance);
/// These two return a sentence on what they could not keep.
[[nodiscard]] std::string writeMrc(const Path& path, const Volume& volume, const Provenance& provenance);
[[nodiscard]] std::string writeTiff(const Path& path, const Volume& volume, int channels, const Provenance& provenance);
/// RGB or RGBA bytes, top row first.
void writeColourTiff(const Path& path, glm::ivec2 size, std::span<const std::uint8_t> pixels,
                     const Provenance& provenance);

/// Gzipped if the name ends in .gz.
void writeHeaderAndVoxels(const Path& path, std::span<const std::byte> header, const Volume& volume);

/// A volume of this shape (x, y, z, then any further axes, which become frames) with no bytes yet.
/// Throws InputError for a shape that cannot be.
[[nodiscard]] Volume describeVolume(const Path& path, std::vector<double> shape, DataType type);

/// Its setting is "spacing".
[[nodiscard]] Note spacingWarning(const Path& path, const std::string& cause);
/// Slices at these rising places along z, as even slices `step` apart: each is blended from the two around it, and of
/// two at one place the first counts. The grid keeps its affine.
[[nodiscard]] Volume evenlySliced(const Path& path, const Volume& volume, std::span<const double> places, double step);
/// Gives the file's grid the affine diag(spacing). A size that is not positive becomes that along x, or 1; and the user
/// is told, unless the axis has only one voxel.
void setSpacing(VolumeFile& file, const Path& path, glm::dvec3 spacing, const std::string& unit);

/// How many elements apart neighbours are along x, y, z, the channels and time.
using AxisStrides = std::array<std::size_t, 5>;
/// Fills a volume's bytes from elements that are in another order.
void gatherAxes(Volume& volume, std::span<const std::byte> source, int channels, const AxisStrides& strides);
/// For bytes in which each voxel's channels lie together.
void separateChannels(Volume& volume, int channels);

/// The values in another type, with slope and intercept applied.
[[nodiscard]] Volume converted(const Volume& volume, DataType type);
/// The first of the types that holds every value exactly, or else nothing.
[[nodiscard]] std::optional<DataType> exactTypeAmong(const Volume& volume, std::initializer_list<DataType> types);

/// One spelling for each unit of length; empty for a unit that is none, such as pixels or inches.
[[nodiscard]] std::string lengthUnitNamed(std::string_view name);
[[nodiscard]] std::string asciiUnit(const std::string& unit);
/// Nothing if the unit is not a length.
[[nodiscard]] std::optional<double> metresIn(const std::string& unit);
/// The same voxels in another unit; unchanged unless both are lengths.
[[nodiscard]] Grid inUnit(Grid grid, const std::string& unit);

} // namespace voxloom::io
