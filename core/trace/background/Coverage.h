#pragma once

#include "core/trace/background/Levelling.h"

#include <span>

// Which part of a volume holds the specimen, and so gives the background and the noise.

namespace voxloom::trace {

/// Whether the cells that have values are a part of the specimen with its background, and not only tubes.
[[nodiscard]] bool isSpecimen(glm::ivec3 shape, std::span<const Cell> cells);

/// Values far below the background that lie where a lost slice, a seam, a turned image or a scanner's field leaves
/// them.
[[nodiscard]] std::optional<Padding> likelyPaddingIn(glm::ivec3 shape, std::span<const Cell> cells);
/// From the cells without the padding: whether neither the noise nor a dark tube comes near it.
[[nodiscard]] bool isPadded(glm::ivec3 shape, const std::vector<Cell>& rest, Padding padding);

} // namespace voxloom::trace
