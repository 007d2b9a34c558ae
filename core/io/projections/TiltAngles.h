#pragma once

#include "core/base/Error.h"

#include <vector>

namespace voxloom::io {

/// The .tlt, .rawtlt or .mdoc file that lies beside a stack and has its angles; or nothing.
[[nodiscard]] Path tiltFileOf(const Path& stack);
/// Whether the name is that of such a file, whose angles are in degrees.
[[nodiscard]] bool isTiltFile(const Path& path);
/// In the stack's order: from SerialEM's .mdoc, or from a list of numbers.
[[nodiscard]] std::vector<double> readAngles(const Path& path);

} // namespace voxloom::io
