#pragma once

#include "core/scene/Scene.h"

// The order in which images lie over each other. That of the scene's layers stays, as its first image gives the world
// its grid.

namespace voxloom {

/// The images that are in no other layer, bottom first. What is made from one lies with it.
[[nodiscard]] std::vector<LayerId> stackOf(const Scene& scene);
/// Moves a layer of the stack to a place in it, counted from the bottom.
void restack(Scene& scene, LayerId layer, std::ptrdiff_t place);

} // namespace voxloom
