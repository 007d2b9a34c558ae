#include "render/gl/Gl.h"

#include "core/base/Error.h"
#include "core/base/Text.h"

#include <glm/gtc/type_ptr.hpp>

namespace voxloom::render {

void checkGl(const std::string& doing) {
    if (const GLenum error = glGetError(); error != GL_NO_ERROR) {
        throw DeviceError(error == GL_OUT_OF_MEMORY
                              ? "There is not enough graphics memory for " + doing + "."
                              : "OpenGL failed with error " + std::to_string(error) + " in " + doing + ".");
    }
}

GlBuffer::GlBuffer(std::size_t bytes, const void* data) : claim_(bytes) {
    glCreateBuffers(1, &name_);
    glNamedBufferData(name_, static_cast<GLsizeiptr>(bytes), data, GL_DYNAMIC_COPY);
    if (glGetError() == GL_OUT_OF_MEMORY) {
        glDeleteBuffers(1, &name_);
        throw DeviceError("There is not enough graphics memory for " + countText(bytes) + " more bytes.");
    }
}

std::size_t bytesOfTexel(GLenum format) {
    switch (format) {
    case GL_R8: return 1;
    case GL_R16: return 2;
    case GL_RG32UI: return 8;
    case GL_RGBA32F: return 16;
    default: return 4;
    }
}

GlTexture::GlTexture(GLenum format, glm::ivec3 size)
    : claim_(Grid{glm::max(size, 1)}.voxelCount() * bytesOfTexel(format)) {
    glCreateTextures(size.z > 0 ? GL_TEXTURE_3D : GL_TEXTURE_2D, 1, &name_);
    if (size.z > 0) {
        glTextureStorage3D(name_, 1, format, size.x, size.y, size.z);
    } else {
        glTextureStorage2D(name_, 1, format, size.x, size.y);
    }
    for (const GLenum filter : {GL_TEXTURE_MIN_FILTER, GL_TEXTURE_MAG_FILTER}) {
        glTextureParameteri(name_, filter, format == GL_R32UI ? GL_NEAREST : GL_LINEAR);
    }
    for (const GLenum wrap : {GL_TEXTURE_WRAP_S, GL_TEXTURE_WRAP_T, GL_TEXTURE_WRAP_R}) {
        glTextureParameteri(name_, wrap, GL_CLAMP_TO_EDGE);
    }
}

GlFramebuffer::GlFramebuffer(std::initializer_list<const GlTexture*> colours, const GlTexture* depth) {
    glCreateFramebuffers(1, &name_);
    std::vector<GLenum> attachments;
    for (const auto* colour : colours) {
        attachments.push_back(GL_COLOR_ATTACHMENT0 + static_cast<GLenum>(attachments.size()));
        glNamedFramebufferTexture(name_, attachments.back(), colour->name(), 0);
    }
    glNamedFramebufferDrawBuffers(name_, static_cast<GLsizei>(attachments.size()), attachments.data());
    if (depth != nullptr) {
        glNamedFramebufferTexture(name_, GL_DEPTH_ATTACHMENT, depth->name(), 0);
    }
}

Program::Program(const std::string& shader, const std::string& defines) : name_(glCreateProgram()) {
    std::string head = "#version 450 core\n#extension GL_ARB_shader_draw_parameters : enable\n";
    for (const auto& define : split(defines, " ")) {
        head += "#define " + define + "\n";
    }
    auto body = shaderSource(shader);
    constexpr std::string_view include = "#include ";
    for (auto start = body.find(include); start != std::string::npos; start = body.find(include)) {
        const auto length = body.find('\n', start) - start;
        body.replace(start, length, shaderSource(body.substr(start + include.size(), length - include.size())));
    }
    for (const auto& [stage, macro] : {std::pair<GLenum, std::string>{GL_VERTEX_SHADER, "VERTEX"},
                                       {GL_FRAGMENT_SHADER, "FRAGMENT"},
                                       {GL_COMPUTE_SHADER, "COMPUTE"}}) {
        if (body.find("#ifdef " + macro) != std::string::npos) {
            compile(stage, join({head, "#define " + macro, shaderSource("Common"), "#line 1", body}, "\n"));
        }
    }
    glLinkProgram(name_);
    GLint linked = 0;
    glGetProgramiv(name_, GL_LINK_STATUS, &linked);
    std::array<char, 4096> text{};
    if (linked == 0) {
        glGetProgramInfoLog(name_, text.size(), nullptr, text.data());
        throw DeviceError("The shader " + shader + " does not link: " + text.data());
    }
    // Samplers of different types may not share a unit, even where one goes unused.
    GLint uniforms = 0;
    glGetProgramiv(name_, GL_ACTIVE_UNIFORMS, &uniforms);
    for (GLint uniform = 0; uniform < uniforms; ++uniform) {
        GLint size = 0;
        GLenum type = 0;
        glGetActiveUniform(name_, uniform, text.size(), nullptr, &size, &type, text.data());
        if (type == GL_SAMPLER_2D || type == GL_SAMPLER_3D || type == GL_SAMPLER_BUFFER ||
            type == GL_UNSIGNED_INT_SAMPLER_3D) {
            const auto unit = static_cast<int>(units_.size());
            units_.emplace(text.data(), unit);
            set(text.data(), unit);
        }
    }
}

void Program::compile(GLenum stage, const std::string& source) {
    const GLuint shader = glCreateShader(stage);
    const char* text = source.c_str();
    glShaderSource(shader, 1, &text, nullptr);
    glCompileShader(shader);
    glAttachShader(name_, shader);
    // It lives on for as long as it is attached.
    glDeleteShader(shader);
    GLint compiled = 0;
    glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    if (compiled == 0) {
        std::array<char, 4096> log{};
        glGetShaderInfoLog(shader, log.size(), nullptr, log.data());
        throw DeviceError(std::string("A shader does not compile: ") + log.data());
    }
}

Program& Program::set(const char* uniform, int value) {
    glProgramUniform1i(name_, locate(uniform), value);
    return *this;
}

Program& Program::set(const char* uniform, float value) {
    glProgramUniform1f(name_, locate(uniform), value);
    return *this;
}

Program& Program::set(const char* uniform, glm::vec2 value) {
    glProgramUniform2f(name_, locate(uniform), value.x, value.y);
    return *this;
}

Program& Program::set(const char* uniform, glm::vec3 value) {
    glProgramUniform3f(name_, locate(uniform), value.x, value.y, value.z);
    return *this;
}

Program& Program::set(const char* uniform, const glm::mat4& value) {
    glProgramUniformMatrix4fv(name_, locate(uniform), 1, GL_FALSE, glm::value_ptr(value));
    return *this;
}

Program& Program::set(const char* sampler, const GlTexture& texture) {
    if (const auto found = units_.find(std::string_view(sampler)); found != units_.end()) {
        glBindTextureUnit(found->second, texture.name());
    }
    return *this;
}

} // namespace voxloom::render
