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
    /// Makes the file first, if it is given.
    std::function<void(const Progress&)> prepare;
};

/// Of a note whose answer names a file that can be given levels.
inline constexpr const char* conversionSetting = "convert";

struct Opened {
    std::function<void(Scene&)> add;
    /// Nothing if the file needs an answer before it can be read.
    std::optional<Grid> grid;
    std::vector<Note> warnings;
};

/// Gradient tables and angles among the files go with their scan. It reads no file.
[[nodiscard]] std::vector<Opening> openingsOf(const std::vector<Path>& files);
/// Writes a large file as an OME-Zarr with levels beside it, and opens that.
[[nodiscard]] Opening conversionOf(const Path& file);
/// Reads the file into the cache.
[[nodiscard]] Opened openFile(const Opening& opening, Cache& cache, const Backend& backend);

} // namespace voxloom
