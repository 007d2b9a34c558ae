#pragma once

#include "core/base/Grid.h"
#include "core/io/OutputFile.h"

namespace voxloom::io {

/// Takes a volume a few slices at a time, so that memory does not grow with the file.
class SliceWriter : public NonCopyable {
public:
    /// In the type that it was opened with.
    virtual void append(std::span<const std::byte> slices) = 0;
    /// The file appears only now.
    virtual void commit() = 0;
};

/// Throws InputError unless the name is one of TIFF, HDF5, NIfTI or MRC.
void requireSliceFormat(const Path& path);
/// The type that a file of this name holds such values in: the same, or in MRC a wider one. Throws InputError if none
/// does.
[[nodiscard]] DataType sliceTypeFor(const Path& path, DataType type);
/// `layout` needs no bytes.
[[nodiscard]] std::unique_ptr<SliceWriter> openSliceWriter(const Path& path, const Volume& layout,
                                                           const Provenance& provenance);

// Each format's part.
[[nodiscard]] std::unique_ptr<SliceWriter> openTiffSlices(const Path& path, const Volume& layout,
                                                          const Provenance& provenance);
[[nodiscard]] std::unique_ptr<SliceWriter> openHdf5Slices(const Path& path, const Volume& layout,
                                                          const Provenance& provenance);
[[nodiscard]] std::vector<std::byte> niftiHeaderOf(const Volume& layout, const Provenance& provenance);
[[nodiscard]] std::vector<std::byte> mrcHeaderOf(const Volume& layout, const VolumeStatistics& statistics,
                                                 const Provenance& provenance);

} // namespace voxloom::io
