#pragma once

#include "core/Backend.h"

namespace voxloom::render {

enum class ComputePath : std::uint8_t {
    /// Kernels read and write OpenGL's objects in place.
    Interop,
    /// Kernels use memory of their own, and results reach OpenGL through the host.
    Copies,
    Cpu,
};

/// How engines and drawing meet on the current context.
struct PathChoice {
    ComputePath path = ComputePath::Cpu;
    Backend backend;
    std::string reason;
    std::string glRenderer;
    std::string glVersion;

    /// "CUDA interop", "CUDA with copies" or "CPU".
    [[nodiscard]] std::string name() const;
    [[nodiscard]] bool isSoftwareRenderer() const;
};

/// The best path up to `best` that works, tried with a real buffer. Throws DeviceError if the context is too old.
[[nodiscard]] PathChoice choosePath(ComputePath best);

} // namespace voxloom::render
