#pragma once

#include "core/base/Error.h"

#include <span>
#include <vector>

// The files that belong to an input.
namespace voxloom::io {

/// The file or folder itself, without the name of a dataset that may follow that of an HDF5 file.
[[nodiscard]] Path fileOf(const Path& input);
/// Those that reading it may open: the file, or a folder's slices; the gradients or angles beside it; and the data that
/// its header names.
[[nodiscard]] std::vector<Path> filesOf(const Path& input);
/// The name, the size and the times of each of those. It differs once any of them has changed.
[[nodiscard]] std::string stampOf(const Path& input);
/// Throws InputError if writing the output would replace a file of any input, under whatever name.
void requireNoInput(const Path& output, std::span<const Path> inputs);

} // namespace voxloom::io
