#include "core/scene/Slicing.h"

#include "core/scene/Scene.h"

#include <glm/gtc/quaternion.hpp>

namespace voxloom {
namespace {

/// At each of the path's points, from its first.
std::vector<double> distancesAlong(std::span<const glm::dvec3> path) {
    std::vector<double> distances{0};
    for (std::size_t point = 1; point < path.size(); ++point) {
        distances.push_back(distances.back() + glm::distance(path[point - 1], path[point]));
    }
    return distances;
}

} // namespace

glm::dmat3 sliceAxesOf(const Parameters& view) {
    return glm::mat3_cast(
        glm::dquat(glm::radians(glm::dvec3(view.number("turn-x"), view.number("turn-y"), view.number("turn-z")))));
}

void turnSlices(Parameters& view, const glm::dmat3& axes) {
    // With x turned onto z, the first and the last turn are about one line.
    const double cosine = std::hypot(axes[0].x, axes[0].y);
    const bool isLocked = cosine < 1e-9;
    const glm::dvec3 angles(isLocked ? 0 : std::atan2(axes[1].z, axes[2].z), std::atan2(-axes[0].z, cosine),
                            isLocked ? std::atan2(-axes[1].x, axes[1].y) : std::atan2(axes[0].y, axes[0].x));
    for (int axis = 0; axis < 3; ++axis) {
        const double degrees = std::round(1e4 * glm::degrees(angles[axis])) / 1e4;
        view.set(std::string("turn-") + std::string_view("xyz").at(axis), degrees != 0 ? Value(degrees) : Value());
    }
}

glm::dmat3 ownAxesOf(const Grid& grid) {
    // A sheared grid keeps the plane of its first two axes.
    const glm::dmat3 own = CanonicalGrid(grid).grid.axes();
    const glm::dvec3 normal = glm::normalize(glm::cross(own[0], own[1]));
    return {own[0], glm::cross(normal, own[0]), normal};
}

double pathLengthOf(const Parameters& view) {
    return distancesAlong(pointsIn(view.numbers("path"))).back();
}

double shareOfPathNear(const Parameters& view, glm::dvec3 point) {
    const auto path = pointsIn(view.numbers("path"));
    const auto distances = distancesAlong(path);
    const auto nearest = std::ranges::min_element(path, {}, [&](glm::dvec3 own) { return glm::distance(own, point); });
    return distances.back() > 0 ? std::min(100 * distances[nearest - path.begin()] / distances.back(), 100.0) : 0;
}

void followPath(Scene& scene) {
    const auto path = pointsIn(scene.view.numbers("path"));
    const auto distances = distancesAlong(path);
    const double length = distances.back();
    if (!scene.view.isSet("along") || length <= 0) {
        return;
    }
    const auto placeAt = [&](double distance) {
        const auto next = std::lower_bound(distances.begin() + 1, distances.end() - 1, distance) - distances.begin();
        const double share = (distance - distances[next - 1]) / std::max(distances[next] - distances[next - 1], 1e-30);
        return glm::mix(path[next - 1], path[next], std::clamp(share, 0.0, 1.0));
    };
    const double here = length * scene.view.number("along") / 100;
    scene.cursor = placeAt(here);
    // A chord over a few points does not shake with each step.
    const double reach = 2 * length / static_cast<double>(path.size());
    if (const glm::dvec3 chord = placeAt(here + reach) - placeAt(here - reach); glm::length(chord) > 0) {
        const glm::dmat3 axes = sliceAxesOf(scene.view);
        const glm::dvec3 tangent = glm::normalize(glm::dot(chord, axes[2]) < 0 ? -chord : chord);
        turnSlices(scene.view, glm::mat3_cast(glm::dquat(axes[2], tangent)) * axes);
    }
}

} // namespace voxloom
