#include "render/gl/ComputePath.h"

#include "core/base/Error.h"
#include "cuda/Cuda.h"
#include "render/gl/Gl.h"

namespace voxloom::render {
namespace {

std::string glText(GLenum name) {
    const auto* text = reinterpret_cast<const char*>(glGetString(name));
    return text != nullptr ? text : "unknown";
}

/// Whether a value that CUDA writes arrives in OpenGL.
bool interopWorks(Device& device) {
    constexpr std::uint32_t sent = 0x600DF00D;
    const GlBuffer buffer(sizeof(sent));
    try {
        const auto borrowed = cuda::borrowBuffer(buffer.name());
        Access access;
        device.upload(access.to<std::uint32_t>(*borrowed), &sent, sizeof(sent));
    } catch (const DeviceError&) {
        return false;
    }
    std::uint32_t received = 0;
    glGetNamedBufferSubData(buffer.name(), 0, sizeof(received), &received);
    return received == sent;
}

} // namespace

std::string PathChoice::name() const {
    return std::array{"CUDA interop", "CUDA with copies", "CPU"}.at(static_cast<std::size_t>(path));
}

bool PathChoice::isSoftwareRenderer() const {
    return std::ranges::any_of(std::array{"llvmpipe", "softpipe", "SwiftShader"},
                               [&](const char* name) { return glRenderer.find(name) != std::string::npos; });
}

PathChoice choosePath(ComputePath best) {
    if (GLAD_GL_VERSION_4_5 == 0) {
        throw DeviceError("Voxloom needs OpenGL 4.5, which this display's driver does not offer. "
                          "LIBGL_ALWAYS_SOFTWARE=1 selects Mesa's software renderer.");
    }
    PathChoice choice{.glRenderer = glText(GL_RENDERER), .glVersion = glText(GL_VERSION)};
    if (best == ComputePath::Cpu || !cuda::status().usable()) {
        choice.backend = hostBackend();
        choice.reason = best == ComputePath::Cpu ? "it was asked for" : cuda::status().obstacle;
        return choice;
    }
    choice.backend = cuda::backend();
    if (best == ComputePath::Interop && interopWorks(*choice.backend.device)) {
        choice.path = ComputePath::Interop;
        choice.reason = "CUDA and OpenGL share the " + cuda::status().gpu;
    } else {
        choice.path = ComputePath::Copies;
        choice.reason =
            best == ComputePath::Copies ? "it was asked for" : "CUDA cannot share memory with " + choice.glRenderer;
    }
    return choice;
}

} // namespace voxloom::render
