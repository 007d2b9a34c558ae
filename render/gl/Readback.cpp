#include "render/gl/Readback.h"

#include "core/base/Error.h"

namespace voxloom::render {

Readback::Readback(glm::ivec2 size) {
    constexpr GLbitfield mapping = GL_MAP_READ_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
    const auto bytes = static_cast<GLsizeiptr>(bytesOf(size));
    glCreateBuffers(1, &buffer_);
    glNamedBufferStorage(buffer_, bytes, nullptr, mapping | GL_CLIENT_STORAGE_BIT);
    const void* mapped = glMapNamedBufferRange(buffer_, 0, bytes, mapping);
    if (mapped == nullptr) {
        glDeleteBuffers(1, &buffer_);
        throw DeviceError("There is not enough memory to read the picture.");
    }
    bytes_ = {static_cast<const std::uint8_t*>(mapped), bytesOf(size)};
}

Readback::~Readback() {
    glDeleteSync(arrival_);
    glDeleteBuffers(1, &buffer_);
}

void Readback::start(const GlTexture& texture, glm::ivec2 corner, glm::ivec2 size) {
    size_ = size;
    const PixelStore packed(GL_PACK_ALIGNMENT, 1);
    const PixelStore rows(GL_PACK_ROW_LENGTH, 0);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, buffer_);
    glGetTextureSubImage(texture.name(), 0, corner.x, corner.y, 0, size.x, size.y, 1, GL_RGBA, GL_UNSIGNED_BYTE,
                         static_cast<GLsizei>(bytes_.size()), nullptr);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
    glDeleteSync(arrival_);
    arrival_ = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    glFlush();
    checkGl("reading the picture");
}

void Readback::collect(int rowPixels, std::span<std::uint8_t> target) const {
    constexpr GLuint64 second = 1'000'000'000;
    while (glClientWaitSync(arrival_, 0, second) == GL_TIMEOUT_EXPIRED) {
    }
    checkGl("reading the picture");
    auto source = bytes_.begin();
    for (int row = 0; row < size_.y; ++row) {
        auto place = target.subspan(std::size_t{3} * row * rowPixels).begin();
        for (int column = 0; column < size_.x; ++column, source += 4, place += 3) {
            place[0] = source[0];
            place[1] = source[1];
            place[2] = source[2];
        }
    }
}

} // namespace voxloom::render
