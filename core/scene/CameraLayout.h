#pragma once

#include "core/base/Grid.h"

namespace voxloom {

struct CameraPose {
    glm::dvec3 target{0};
    glm::dvec3 position{0, 0, 1};
    glm::dvec3 up{0, 1, 0};
    /// Of a slice, against the size at which the focus just fits.
    double zoom = 1;

    bool operator==(const CameraPose&) const = default;
};

/// How the four views look at a scene: the slices across x, y and z, and then 3D.
struct CameraLayout {
    std::array<CameraPose, 4> poses;
    Box focus;
    /// The view that fills the window, or -1.
    int maximised = -1;
    /// The device pixels of all the views, and how many of them make a pixel of the desktop's.
    glm::ivec2 size{1600, 1000};
    double pixelRatio = 1;

    bool operator==(const CameraLayout&) const = default;
};

} // namespace voxloom
