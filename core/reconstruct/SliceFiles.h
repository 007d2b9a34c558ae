#pragma once

#include "core/io/image/SliceWriter.h"
#include "core/pipeline/Operation.h"

namespace voxloom::reconstruct {

/// Throws InputError unless slices can be written as a command's options ask.
void requireSliceFiles(const Export& output);

/// Takes floats. It writes them as --type and --range ask, to one file or to a folder of TIFFs that are numbered from
/// `firstSlice` on.
[[nodiscard]] std::unique_ptr<io::SliceWriter> openSlices(const Grid& grid, int firstSlice, Export& output);

} // namespace voxloom::reconstruct
