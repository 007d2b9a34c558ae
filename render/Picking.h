#pragma once

#include "core/scene/DrawList.h"
#include "render/Cameras.h"

namespace voxloom::render {

/// Where a ray enters a box and leaves it.
[[nodiscard]] std::optional<std::array<glm::dvec3, 2>> stretchWithin(const Ray& ray, const Box& box);

/// The same, for the part of the box that the 3D view has not cut away.
[[nodiscard]] std::optional<std::array<glm::dvec3, 2>> stretchShown(const DrawList& drawList, const Ray& ray,
                                                                    const Box& box);
[[nodiscard]] bool isCutAway(const DrawList& drawList, glm::dvec3 point);

/// The point under a pixel: on a slice view's plane, or on the nearest of the planes that the 3D view shows, within
/// the first layer's content.
[[nodiscard]] std::optional<glm::dvec3> pickPlane(const DrawList& drawList, const Cameras& cameras, View view,
                                                  glm::dvec2 pixel);

/// The smallest shape under a pixel, or within a few pixels of it.
[[nodiscard]] std::optional<ShapeDrawing> pickShape(const DrawList& drawList, const Cameras& cameras, View view,
                                                    glm::dvec2 pixel);

} // namespace voxloom::render
