#pragma once

#include "core/scene/Scene.h"

// The command lines that give what a scene's layers show.

namespace voxloom {

/// Whether an engine, or proofreading, makes something of it.
[[nodiscard]] bool isDerived(const Layer& layer);
/// What a derived layer's files are named, without an ending. It differs from that of every other layer.
[[nodiscard]] std::string fileNameOf(const Scene& scene, const Layer& layer);
/// That of the file which holds a derived layer's result.
[[nodiscard]] std::string endingOf(const Layer& layer);
/// For a POSIX shell, with the commands of the layers that it reads before it. Throws InputError for a layer that
/// commands cannot give.
[[nodiscard]] std::string shellCommandFor(const Scene& scene, const Layer& layer);

} // namespace voxloom
