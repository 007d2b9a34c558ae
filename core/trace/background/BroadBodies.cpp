#include "core/trace/background/BroadBodies.h"

namespace voxloom::trace {
namespace {

/// A sharp wall falls by all of its contrast within a cell, and a swell that is broad enough for a plateau by under
/// half.
constexpr float sharpShare = 0.55F;

float bodyAt(const Field& field, const ImageStatistics& statistics, glm::ivec3 cell) {
    return (statistics.bodyAt(cell, field.gain < 0) - field.background) * field.gain;
}

/// Whether the values fall by most of a step's contrast within a cell, near its wall along a ray; nothing if that lies
/// beyond the volume.
std::optional<bool> hasWall(const Field& field, const ImageStatistics& statistics, const Step& step, int ray) {
    const glm::vec3 outward = rayOf(field, step.pose, ray);
    const glm::vec3 toWall = field.reachOf(step.pose, outward) * outward;
    if (!withinVoxels((step.pose.position + 1.1F * toWall) / field.sides, field.shape)) {
        return std::nullopt;
    }
    return step.cylinder.at(ray) < step.flanks + step.contrast / 2 &&
           std::ranges::any_of(
               std::array{0.8F, 0.9F, 1.0F, 1.1F, 1.25F, 1.4F},
               [&](float share) {
                   const glm::ivec3 cell = field.voxelNearest(step.pose.position + share * toWall) / cellSide;
                   return statistics.rangeIn(cell) * std::abs(field.gain) > sharpShare * step.contrast;
               });
}

} // namespace

bool isOfBackground(const Field& field, const ImageStatistics& statistics, const Step& step) {
    if (bodyAt(field, statistics, field.voxelNearest(step.pose.position) / cellSide) <
        step.flanks + step.contrast / 2) {
        return false;
    }
    int diameters = 0;
    int walled = 0;
    for (int ray = 0; ray < cylinderRays / 2; ++ray) {
        const auto one = hasWall(field, statistics, step, ray);
        const auto other = hasWall(field, statistics, step, ray + cylinderRays / 2);
        diameters += one && other ? 1 : 0;
        walled += one == true && other == true ? 1 : 0;
    }
    return 2 * walled <= diameters;
}

bool isOfBackground(const Field& field, const ImageStatistics& statistics, const Ball& ball) {
    int leaving = 0;
    for (int way = 0; way < 9; ++way) {
        const glm::ivec3 step(way % 3 - 1, way / 3 - 1, 0);
        const glm::ivec3 first = field.voxelNearest(ball.centre) / cellSide;
        const auto isBeyond = [&](glm::ivec3 cell) {
            return !isVoxelOf(cell, cellsOf(field.shape)) ||
                   glm::length(glm::vec3(cellSide * (cell - first)) * field.sides) > 2 * (ball.radius + cellSide);
        };
        glm::ivec3 cell = first;
        while (step != glm::ivec3(0) && !isBeyond(cell) && bodyAt(field, statistics, cell) > ball.contrast / 2) {
            cell += step;
        }
        leaving += isBeyond(cell) ? 1 : 0;
    }
    // One face cuts three of the eight ways.
    return leaving > 3;
}

} // namespace voxloom::trace
