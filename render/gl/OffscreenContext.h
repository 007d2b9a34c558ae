#pragma once

#include "render/Viewer.h"

namespace voxloom::render {

/// An OpenGL 4.5 context with no window and no display, current for as long as it lives. It is on an NVIDIA GPU if
/// there is one, and else on whatever EGL offers. Throws DeviceError if nothing does.
class OffscreenContext : public NonCopyable {
public:
    OffscreenContext();
    ~OffscreenContext() override;

    [[nodiscard]] static GlLoader loader();

private:
    bool tryDisplay(void* display);

    void* display_ = nullptr;
    void* context_ = nullptr;
};

} // namespace voxloom::render
