#pragma once

#include "core/base/Error.h"
#include "core/data/Volume.h"

#include <map>

namespace voxloom::test {

/// 4 x 3 x 5 voxels in two channels, which count from 1.
[[nodiscard]] Volume countingVolume();
/// That volume in the formats that Voxloom only reads, built here from their layouts; by the files' names.
[[nodiscard]] std::map<std::string, std::string> containerSamples();
/// An HDF5 file of 64 numbers in one chunk, which the first byte's filter is said to have packed into the other bytes.
void writeHdf5Chunk(const Path& file, std::string_view bytes);

} // namespace voxloom::test
