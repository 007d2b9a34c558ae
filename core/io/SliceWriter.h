#pragma once

#include "core/base/Grid.h"
#include "core/io/OutputFile.h"

namespace voxloom::io {

/// Takes a volume of floats a few slices at a time, so that memory does not grow with the file.
class SliceWriter : public Pinned {
public:
    virtual void append(std::span<const float> slices) = 0;
    /// The file appears only now.
    virtual void commit() = 0;
};

/// Throws InputError unless the name is one of TIFF, HDF5, NIfTI or MRC.
void requireSliceFormat(const Path& path);
[[nodiscard]] std::unique_ptr<SliceWriter> openSliceWriter(const Path& path, const Grid& grid,
                                                           const Provenance& provenance);

// Each format's part.
[[nodiscard]] std::unique_ptr<SliceWriter> openTiffSlices(const Path& path, const Grid& grid,
                                                          const Provenance& provenance);
[[nodiscard]] std::unique_ptr<SliceWriter> openHdf5Slices(const Path& path, const Grid& grid,
                                                          const Provenance& provenance);
/// Of floats on a grid.
[[nodiscard]] std::vector<std::byte> niftiHeaderOf(const Grid& grid, const Provenance& provenance);
[[nodiscard]] std::vector<std::byte> mrcHeaderOf(const Grid& grid, const VolumeStatistics& statistics,
                                                 const Provenance& provenance);

} // namespace voxloom::io
