#include "render/Picking.h"

#include <glm/vector_relational.hpp>

namespace voxloom::render {
namespace {

bool isWithin(glm::dvec3 point, const Box& box) {
    return glm::all(glm::lessThanEqual(box.low, point)) && glm::all(glm::lessThanEqual(point, box.high));
}

} // namespace

std::optional<std::array<glm::dvec3, 2>> stretchWithin(const Ray& ray, const Box& box) {
    const glm::dvec3 first = (box.low - ray.origin) / ray.direction;
    const glm::dvec3 second = (box.high - ray.origin) / ray.direction;
    const auto enters = glm::min(first, second);
    const auto leaves = glm::max(first, second);
    const double enter = std::max({enters.x, enters.y, enters.z, 0.0});
    const double leave = std::min({leaves.x, leaves.y, leaves.z});
    return enter <= leave
               ? std::optional(std::array{ray.origin + enter * ray.direction, ray.origin + leave * ray.direction})
               : std::nullopt;
}

std::optional<std::array<glm::dvec3, 2>> stretchShown(const DrawList& drawList, const Ray& ray, const Box& box) {
    auto ends = stretchWithin(ray, drawList.crop.value_or(box));
    for (int axis = 0; axis < 3 && ends; ++axis) {
        const double first = drawList.keptSides[axis] * drawList.heightOf(ends->front(), axis);
        const double second = drawList.keptSides[axis] * drawList.heightOf(ends->back(), axis);
        if (first < 0 && second < 0) {
            return std::nullopt;
        }
        if (first < 0 || second < 0) {
            ends->at(first < 0 ? 0 : 1) = glm::mix(ends->front(), ends->back(), first / (first - second));
        }
    }
    return ends;
}

bool isCutAway(const DrawList& drawList, glm::dvec3 point) {
    const glm::dvec3 heights = (point - drawList.cursor) * drawList.sliceAxes * glm::dvec3(drawList.keptSides);
    return (drawList.crop && !isWithin(point, *drawList.crop)) ||
           std::min({heights.x, heights.y, heights.z}) < -1e-6 * drawList.slab;
}

std::optional<glm::dvec3> pickPlane(const DrawList& drawList, const Cameras& cameras, View view, glm::dvec2 pixel) {
    const Ray ray = cameras.projection(view).rayAt(pixel);
    std::optional<glm::dvec3> nearest;
    for (int axis = 0; axis < 3 && drawList.grid; ++axis) {
        const double distance =
            -drawList.heightOf(ray.origin, axis) / glm::dot(ray.direction, drawList.sliceAxes[axis]);
        auto point = ray.origin + distance * ray.direction;
        point[axis] = drawList.isOblique() ? point[axis] : drawList.cursor[axis];
        const bool shown = view == View::Space ? drawList.planesInSpace[axis] && distance > 0 &&
                                                     isWithin(point, drawList.focus) && !isCutAway(drawList, point)
                                               : axis == numberOf(view);
        if (shown && (!nearest || distance < glm::distance(ray.origin, *nearest))) {
            nearest = point;
        }
    }
    return nearest;
}

std::optional<ShapeDrawing> pickShape(const DrawList& drawList, const Cameras& cameras, View view, glm::dvec2 pixel) {
    constexpr double marginPixels = 4;
    const auto projection = cameras.projection(view);
    const Ray ray = projection.rayAt(pixel);
    std::optional<ShapeDrawing> smallest;
    for (const auto& shape : drawList.shapes) {
        const glm::dvec3 centre = shape.centre;
        const double margin =
            glm::distance(centre, projection.toWorld(projection.toPixel(centre) + glm::dvec3(marginPixels, 0, 0)));
        const glm::dvec3 reach = glm::dvec3(shape.halfSize) + margin;
        const Box box{centre - reach, centre + reach};
        const auto closest = ray.origin + glm::dot(centre - ray.origin, ray.direction) * ray.direction;
        const auto point = view == View::Space ? closest : pickPlane(drawList, cameras, view, pixel).value_or(closest);
        const bool hit = shape.isBox
                             ? (view == View::Space ? stretchWithin(ray, box).has_value() : isWithin(point, box))
                             : glm::distance(point, centre) <= reach.x;
        if (hit && (!smallest || glm::length(shape.halfSize) < glm::length(smallest->halfSize))) {
            smallest = shape;
        }
    }
    return smallest;
}

} // namespace voxloom::render
