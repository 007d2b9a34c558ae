#pragma once

#include "core/pipeline/ImageTask.h"
#include "core/segment/relief/Levels.h"

// What a filter's recipe comes to on an image.

namespace voxloom::filter {

/// As ImageTask::plan. Work that is done at once has limits that work by blocks has not.
[[nodiscard]] ImagePlan planFor(Job& job, Parameters& recipe, bool isAtOnce);

/// In voxels along each axis, and zero along one that has a single voxel.
[[nodiscard]] glm::dvec3 sizeIn(const Grid& grid, const Parameters& recipe);
[[nodiscard]] glm::ivec3 radiiIn(const Grid& grid, const Parameters& recipe);

/// The values of objects.
struct Bounds {
    float low = 0;
    float high = 0;
};
[[nodiscard]] inline bool hasBounds(const Parameters& recipe) {
    return recipe.text("method") == "threshold" || recipe.text("method") == "distance";
}
/// `stored` gives the type and the scale of the values.
[[nodiscard]] Bounds boundsOf(const Parameters& recipe, const segment::Values& values, const Volume& stored);

} // namespace voxloom::filter
