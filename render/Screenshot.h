#pragma once

#include "core/io/OutputFile.h"

namespace voxloom::render {

/// RGB or RGBA bytes, top row first. Colours are not multiplied by alpha.
struct Screenshot {
    glm::ivec2 size{0};
    int channels = 3;
    std::vector<std::uint8_t> pixels;
};

/// Throws InputError unless the name ends in .png, .tif or .tiff.
void requirePictureFormat(const Path& path);
void writePicture(const Path& path, const Screenshot& picture, const io::Provenance& provenance = {});

} // namespace voxloom::render
