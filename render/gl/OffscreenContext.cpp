#include "render/gl/OffscreenContext.h"

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>

#include <cstdlib>

namespace voxloom::render {
namespace {

/// The toolchain's EGL looks for drivers only under its own prefix unless it is told where the system keeps them.
void pointAtSystemDrivers() {
    // NOLINTNEXTLINE(concurrency-mt-unsafe)
    setenv("__EGL_VENDOR_LIBRARY_DIRS",
           "/etc/glvnd/egl_vendor.d:/usr/share/glvnd/egl_vendor.d:/usr/local/nvidia/share/glvnd/egl_vendor.d", 0);
}

template <class Function>
Function extension(const char* name) {
    return reinterpret_cast<Function>(eglGetProcAddress(name));
}

std::vector<EGLDeviceEXT> devicesByPreference() {
    const auto queryDevices = extension<PFNEGLQUERYDEVICESEXTPROC>("eglQueryDevicesEXT");
    const auto queryText = extension<PFNEGLQUERYDEVICESTRINGEXTPROC>("eglQueryDeviceStringEXT");
    const auto queryNumber = extension<PFNEGLQUERYDEVICEATTRIBEXTPROC>("eglQueryDeviceAttribEXT");
    std::vector<EGLDeviceEXT> devices(32);
    EGLint count = 0;
    if (queryDevices == nullptr || queryText == nullptr || queryNumber == nullptr ||
        queryDevices(static_cast<EGLint>(devices.size()), devices.data(), &count) == EGL_FALSE) {
        return {};
    }
    devices.resize(count);
    std::ranges::stable_sort(devices, {}, [&](EGLDeviceEXT device) {
        const char* text = queryText(device, EGL_EXTENSIONS);
        const std::string extensions = text != nullptr ? text : "";
        if (extensions.find("EGL_NV_device_cuda") == std::string::npos) {
            return extensions.find("software") == std::string::npos ? 2 : 3;
        }
        // The engines run on CUDA's first device, which CUDA_VISIBLE_DEVICES chooses.
        EGLAttrib ordinal = -1;
        return queryNumber(device, EGL_CUDA_DEVICE_NV, &ordinal) == EGL_TRUE && ordinal == 0 ? 0 : 1;
    });
    return devices;
}

} // namespace

OffscreenContext::OffscreenContext() {
    pointAtSystemDrivers();
    for (auto* device : devicesByPreference()) {
        if (tryDisplay(eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, nullptr))) {
            return;
        }
    }
    if (!tryDisplay(eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr))) {
        throw DeviceError("No EGL driver offers OpenGL 4.5. Install NVIDIA's driver, or Mesa (libegl-mesa0 and "
                          "libgl1-mesa-dri on Debian).");
    }
}

bool OffscreenContext::tryDisplay(void* display) {
    if (display == EGL_NO_DISPLAY || eglInitialize(display, nullptr, nullptr) == EGL_FALSE ||
        eglBindAPI(EGL_OPENGL_API) == EGL_FALSE) {
        return false;
    }
    constexpr std::array attributes{
        EGL_CONTEXT_MAJOR_VERSION,           4,       EGL_CONTEXT_MINOR_VERSION, 5, EGL_CONTEXT_OPENGL_PROFILE_MASK,
        EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT, EGL_NONE};
    auto* context = eglCreateContext(display, nullptr, EGL_NO_CONTEXT, attributes.data());
    if (context == EGL_NO_CONTEXT || eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context) == EGL_FALSE) {
        eglTerminate(display);
        return false;
    }
    display_ = display;
    context_ = context;
    return true;
}

OffscreenContext::~OffscreenContext() {
    eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglDestroyContext(display_, context_);
}

GlLoader OffscreenContext::loader() {
    return [](void* /*unused*/, const char* name) { return eglGetProcAddress(name); };
}

} // namespace voxloom::render
