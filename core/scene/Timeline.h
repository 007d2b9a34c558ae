#pragma once

#include "core/scene/Scene.h"

namespace voxloom {

class Workspace;

/// How figures and movies are made.
[[nodiscard]] ParameterTable filmParameters();

/// In the order of the choices.
enum class Motion : std::uint8_t { Turntable, Sweep, Growth, Keyframes };
[[nodiscard]] Motion motionOf(const Scene& scene);
[[nodiscard]] double secondsOf(const Scene& scene);
[[nodiscard]] int frameCountOf(const Scene& scene);

/// Of the workspace as it is now.
[[nodiscard]] Keyframe keyframeOf(const Workspace& workspace, const CameraLayout& cameraLayout, double seconds);
/// In place of any at the same time.
void addKeyframe(Scene& scene, Keyframe keyframe);

struct Moment {
    Scene scene;
    CameraLayout cameraLayout;
};
/// What the keyframes give at a time. A value that they all agree on is left as the scene has it.
[[nodiscard]] Moment momentAt(Moment start, double seconds);
/// A frame of the scene's movie. A sweep goes through `bounds` along a world axis.
[[nodiscard]] Moment frameOf(Moment start, int frame, const Box& bounds, int axis);

} // namespace voxloom
