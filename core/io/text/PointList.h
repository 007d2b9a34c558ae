#pragma once

#include "core/base/Error.h"
#include "core/base/Grid.h"

#include <optional>
#include <vector>

namespace voxloom::io {

/// A point in an image's world from each row of a TextTable. The titles say which columns hold it, and whether as
/// lengths or as voxels; with none it is the first three. `storedPixel` is the size of a pixel as the image's file
/// gives it, in which Fiji measures.
[[nodiscard]] std::vector<glm::dvec3> readPointList(const Path& path, const Grid& grid,
                                                    std::optional<glm::dvec2> storedPixel = {});

} // namespace voxloom::io
