#pragma once

#include "core/scene/Scene.h"

// The files that a scene is made from.

namespace voxloom {

/// Lets `change` rewrite each file's name where the scene has it. The demos are no files.
void forEachInput(Scene& scene, const std::function<void(Path&)>& change);
[[nodiscard]] std::vector<Path> inputsOf(Scene scene);

/// Of a file's or a folder's contents, with the gradients or angles that lie beside it under its name; empty if it is
/// missing. It is worked out once for each state of a file, and any thread may ask.
[[nodiscard]] std::string checksumOf(const Path& input);

/// From the root, through the real folders, but with the file's own name, by which its companions are found.
[[nodiscard]] Path absolutePathOf(const Path& file);

} // namespace voxloom
