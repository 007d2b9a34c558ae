#pragma once

#include "core/scene/Scene.h"

// The command lines that give what a scene's layers show.

namespace voxloom {

struct LayerCommand {
    /// After "voxloom".
    std::vector<std::string> words;
    /// The first is the result.
    std::vector<Path> outputs;
    std::vector<Path> inputs;
};

/// Whether an engine, or proofreading, makes something of it.
[[nodiscard]] bool isDerived(const Layer& layer);
/// For a derived layer, with its outputs in a folder under its name. One in a reconstruction reads that layer's output.
[[nodiscard]] LayerCommand commandFor(const Scene& given, const Layer& wanted, const Path& folder);
/// For a POSIX shell, with the command of any reconstruction that it needs before it.
[[nodiscard]] std::string shellCommandFor(const Scene& scene, const Layer& layer);

} // namespace voxloom
