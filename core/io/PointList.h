#pragma once

#include "core/base/Error.h"

#include <glm/vec3.hpp>

#include <vector>

namespace voxloom::io {

/// A point from each row of a text table: from the columns titled x, y and z, or else from the first three. The table
/// may be saved in any way that readNumberTable takes, and its other columns may hold anything.
[[nodiscard]] std::vector<glm::dvec3> readPointList(const Path& path);

} // namespace voxloom::io
