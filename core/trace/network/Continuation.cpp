#include "core/trace/network/Continuation.h"

#include "core/base/Text.h"

#include <algorithm>

namespace voxloom {

std::string partToContinueIn(const Network& network, const Grid& part, const Grid& whole) {
    const glm::ivec3 corner = whole.voxelNear(part.toWorld(glm::dvec3(0)));
    const glm::dmat4 toVoxels = part.worldToVoxel();
    const glm::dvec3 spacing = part.spacing();
    glm::ivec3 low = corner;
    glm::ivec3 high = corner + part.shape;
    for (const auto& node : network.nodes) {
        const glm::dvec3 voxel = toVoxels * glm::dvec4(node.position, 1);
        for (int axis = 0; axis < 3 && node.neighbours.size() <= 1; ++axis) {
            // A tracer stops where its template no longer fits.
            const double reach = 4 + 4 * node.radius / spacing[axis];
            const int step = std::clamp(part.shape[axis] / 2, 1, 256);
            if (voxel[axis] < reach) {
                low[axis] = std::max(corner[axis] - step, 0);
            }
            if (voxel[axis] > part.shape[axis] - 1 - reach) {
                high[axis] = std::min(corner[axis] + part.shape[axis] + step, whole.shape[axis]);
            }
        }
    }
    std::vector<std::string> ranges;
    for (int axis = 0; axis < 3 && high - low != part.shape; ++axis) {
        ranges.push_back(std::to_string(low[axis]) + ':' + std::to_string(high[axis]));
    }
    return join(ranges, ",");
}

} // namespace voxloom
