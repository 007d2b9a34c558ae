#pragma once

#include "core/io/RandomFile.h"

namespace voxloom::io {

/// The bytes from `start` on of a file that is one gzip stream and ends soon after them, inflated on all threads in
/// pieces of about `pieceBytes`. It returns nothing for any other file, or a damaged one, which zlib's own reading
/// then explains.
[[nodiscard]] std::optional<Bytes> inflateInParallel(const RandomFile& file, std::uint64_t start, std::size_t bytes,
                                                     const Progress& progress, std::size_t pieceBytes = 6 << 20);

} // namespace voxloom::io
