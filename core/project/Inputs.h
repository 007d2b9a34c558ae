#pragma once

#include "core/scene/Scene.h"

// The files that a scene is made from.

namespace voxloom {

/// Lets `change` rewrite each file's name where the scene has it. The demos are no files.
void forEachInput(Scene& scene, const std::function<void(Path&)>& change);
[[nodiscard]] std::vector<Path> inputsOf(Scene scene);
/// The inputs that are on servers, which those two leave out.
[[nodiscard]] std::vector<std::string> addressesOf(Scene scene);

/// Of a file's or a folder's contents, with the gradients or angles that lie beside it under its name; empty if it is
/// missing. It is worked out once for each state of a file, and any thread may ask.
[[nodiscard]] std::string checksumOf(const Path& input);

/// The same, of every file that reading it may open, in their order; or the name of a demo.
[[nodiscard]] std::string fingerprintOf(const Path& input);
/// Whether a file of it is too large for that to read whole, and was written after an output.
[[nodiscard]] bool isSampledAndNewer(const Path& input, const Path& output);
/// A few letters that stand for a text, and are the same on every machine.
[[nodiscard]] std::string digestOf(std::string_view text);
/// From the root, with no "." or "..". Links stay as they are given, but for those that a ".." leads back out of.
[[nodiscard]] Path absolutePathOf(const Path& file);
/// The way from a folder to a file, through the links in the file's name.
[[nodiscard]] Path relativePathOf(const Path& file, const Path& folder);

} // namespace voxloom
