#pragma once

#include "render/gl/Gl.h"

#include <span>

namespace voxloom::render {

/// Pixels on their way from a texture to the host, which the GPU sends without waiting to be asked.
class Readback : public NonCopyable {
public:
    /// With room for so many pixels.
    explicit Readback(glm::ivec2 size);
    ~Readback() override;

    [[nodiscard]] bool holds(glm::ivec2 size) const { return bytesOf(size) <= bytes_.size(); }
    void start(const GlTexture& texture, glm::ivec2 corner, glm::ivec2 size);
    /// Waits for them, and writes them as RGB into rows of that length.
    void collect(int rowPixels, std::span<std::uint8_t> target) const;

private:
    [[nodiscard]] static std::size_t bytesOf(glm::ivec2 size) { return std::size_t{4} * size.x * size.y; }

    GLuint buffer_ = 0;
    GLsync arrival_ = nullptr;
    std::span<const std::uint8_t> bytes_;
    glm::ivec2 size_{0};
};

} // namespace voxloom::render
