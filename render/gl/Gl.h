#pragma once

#include "core/compute/Device.h"
#include "core/compute/GpuMemory.h"

#include <vtk_glad.h>

#include <map>

// Owners of OpenGL objects. Each is made and destroyed with the context current.

namespace voxloom::render {

class GlBuffer : public NonCopyable {
public:
    /// Throws DeviceError if there is no room.
    explicit GlBuffer(std::size_t bytes, const void* data = nullptr);
    ~GlBuffer() override { glDeleteBuffers(1, &name_); }
    [[nodiscard]] GLuint name() const { return name_; }
    [[nodiscard]] std::size_t bytes() const { return claim_.bytes(); }

private:
    GLuint name_ = 0;
    GpuClaim claim_;
};

class GlTexture : public NonCopyable {
public:
    /// A buffer texture, with no buffer yet.
    GlTexture() { glCreateTextures(GL_TEXTURE_BUFFER, 1, &name_); }
    /// Filtered linearly, unless it holds whole numbers, and clamped to the edge. It is 2D if the size's z is 0.
    GlTexture(GLenum format, glm::ivec3 size);
    ~GlTexture() override { glDeleteTextures(1, &name_); }
    [[nodiscard]] GLuint name() const { return name_; }

private:
    GLuint name_ = 0;
    GpuClaim claim_;
};

[[nodiscard]] std::size_t bytesOfTexel(GLenum format);

/// Sets how rows of pixels lie in memory, for a scope.
class PixelStore : public NonCopyable {
public:
    PixelStore(GLenum setting, GLint value) : setting_(setting) {
        glGetIntegerv(setting, &earlier_);
        glPixelStorei(setting, value);
    }
    ~PixelStore() override { glPixelStorei(setting_, earlier_); }

private:
    GLenum setting_;
    GLint earlier_ = 0;
};

class GlFramebuffer : public NonCopyable {
public:
    GlFramebuffer(std::initializer_list<const GlTexture*> colours, const GlTexture* depth);
    ~GlFramebuffer() override { glDeleteFramebuffers(1, &name_); }
    [[nodiscard]] GLuint name() const { return name_; }

private:
    GLuint name_ = 0;
};

/// The shaders fetch their own vertices, but a core context draws nothing with no vertex array bound.
class GlVertexArray : public NonCopyable {
public:
    GlVertexArray() { glCreateVertexArrays(1, &name_); }
    ~GlVertexArray() override { glDeleteVertexArrays(1, &name_); }
    void bind() const { glBindVertexArray(name_); }

private:
    GLuint name_ = 0;
};

class Program : public NonCopyable {
public:
    /// `shader` names a file in resources/shaders, which may "#include Another", and `defines` the macros to compile it
    /// with, between spaces.
    Program(const std::string& shader, const std::string& defines);
    ~Program() override { glDeleteProgram(name_); }

    void use() const { glUseProgram(name_); }
    // A uniform that the variant does not use is passed over.
    Program& set(const char* uniform, int value);
    Program& set(const char* uniform, bool value) { return set(uniform, value ? 1 : 0); }
    Program& set(const char* uniform, float value);
    Program& set(const char* uniform, glm::vec2 value);
    Program& set(const char* uniform, glm::vec3 value);
    Program& set(const char* uniform, const glm::mat4& value);
    /// Binds it to the unit that the sampler was given when the program was linked.
    Program& set(const char* sampler, const GlTexture& texture);

private:
    void compile(GLenum stage, const std::string& source);
    [[nodiscard]] GLint locate(const char* uniform) const { return glGetUniformLocation(name_, uniform); }

    GLuint name_;
    std::map<std::string, GLuint, std::less<>> units_;
};

/// Throws DeviceError if OpenGL has run out of memory, or refused a call, since this was last asked.
void checkGl(const std::string& doing);

/// The text of a file in resources/shaders, built into the program.
[[nodiscard]] std::string shaderSource(const std::string& name);

} // namespace voxloom::render
