#pragma once

#include "core/Backend.h"
#include "core/scene/Scene.h"

// Decides which layers a file becomes.

namespace voxloom {

struct Opening {
    Path file;
    /// Empty to go by what the file holds; or "image" or "reconstruct".
    std::string operation;
    /// Of that operation; or else of a diffusion scan, in case it is one.
    Parameters recipe;
};

struct Opened {
    std::function<void(Scene&)> add;
    /// Nothing if the file needs an answer before it can be read.
    std::optional<Grid> grid;
    std::vector<Note> warnings;
};

/// Gradient tables and angles among the files go with their scan. It reads no file.
[[nodiscard]] std::vector<Opening> openingsOf(const std::vector<Path>& files);
/// Reads the file into the cache.
[[nodiscard]] Opened openFile(const Opening& opening, Cache& cache, const Backend& backend);

} // namespace voxloom
