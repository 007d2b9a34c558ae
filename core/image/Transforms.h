#pragma once

#include "core/image/Images.h"

namespace voxloom {

/// A linear transform's file, and what is needed to know what it means.
[[nodiscard]] std::vector<Parameter> transformRows(Stage stage);
/// By those, the matrix from the world that some data is in to the one that it is to be in. `own` is the data's grid,
/// or null. Throws Question if the file does not show its kind.
[[nodiscard]] glm::dmat4 transformIn(const Parameters& recipe, const Images& images, const Grid* own);

} // namespace voxloom
