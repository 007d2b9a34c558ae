#pragma once

#include "core/scene/Scene.h"

// The command lines, and the Python, that give what a scene's layers show.

namespace voxloom {

/// Whether an engine, or proofreading, makes something of it.
[[nodiscard]] bool isDerived(const Layer& layer);
/// What a derived layer's files are named, without an ending. It differs from that of every other layer.
[[nodiscard]] std::string fileNameOf(const Scene& scene, const Layer& layer);
/// That of the file which holds a derived layer's result.
[[nodiscard]] std::string endingOf(const Layer& layer);
struct LayerCommand {
    enum Form : std::uint8_t { Single, Flag, Repeated, Output };
    struct Argument {
        std::string name;
        std::string value;
        Form form = Single;
        bool operator==(const Argument&) const = default;
    };

    std::string name;
    std::string input;
    /// Later commands read it.
    std::string output;
    std::vector<Argument> arguments;
};
/// A layer's, after those of the layers that it reads. Throws InputError for a layer that commands cannot give.
[[nodiscard]] std::vector<LayerCommand> commandsFor(const Scene& scene, const Layer& layer);
/// Those for a POSIX shell.
[[nodiscard]] std::string shellCommandFor(const Scene& scene, const Layer& layer);

/// The same as calls of the module, which pass their results on in memory.
[[nodiscard]] std::string pythonFor(const Scene& scene, const Layer& layer);

} // namespace voxloom
