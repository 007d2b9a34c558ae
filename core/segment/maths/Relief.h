#pragma once

#include "core/compute/BitGrid.h"
#include "core/compute/Forest.h"
#include "core/compute/ImageView.h"

namespace voxloom::segment {

/// A voxel's offset, or the number of a basin or a region. Zero is the background's number.
using Index = std::uint32_t;
inline constexpr Index noIndex = ~Index{0};
/// The offset of a voxel in a volume of any size.
using Place = std::uint64_t;
inline constexpr Place noPlace = ~Place{0};
inline constexpr float infinity = std::numeric_limits<float>::infinity();

VOXLOOM_HOST_DEVICE Index indexOf(glm::ivec3 voxel, glm::ivec3 shape) {
    return (static_cast<Index>(voxel.z) * shape.y + voxel.y) * shape.x + voxel.x;
}
VOXLOOM_HOST_DEVICE glm::ivec3 voxelAt(Index index, glm::ivec3 shape) {
    const Index row = index / shape.x;
    return {index - row * shape.x, row % shape.y, row / shape.y};
}

/// Whether a step of -1, 0 or 1 along each axis stays among the neighbours. `reach` is the number of axes that it may
/// move along: 1, 2 and 3 give 6, 18 and 26 neighbours.
VOXLOOM_HOST_DEVICE constexpr bool isWithinReach(int x, int y, int z, int reach) {
    return x * x + y * y + z * z <= reach;
}

/// The landscape whose summits are the basins' extrema.
struct Relief {
    ImageView image;
    /// -1 turns dark basins into summits.
    float sign = 1;
    /// Need not exist.
    BitGrid inside;
    int reach = 3;

    [[nodiscard]] VOXLOOM_HOST_DEVICE glm::ivec3 shape() const { return image.shape; }

    /// Minus infinity for the background.
    [[nodiscard]] VOXLOOM_HOST_DEVICE float height(glm::ivec3 voxel) const {
        const float value = image.value(voxel);
        return isFinite(value) && (!inside.exists() || inside.has(voxel)) ? sign * value : -infinity;
    }

    /// Calls `visit(neighbour)` in the voxels' order, for those that the volume has.
    template <class Visit>
    VOXLOOM_HOST_DEVICE void forNeighbours(glm::ivec3 voxel, const Visit& visit) const {
        for (int z = -1; z <= 1; ++z) {
            VOXLOOM_UNROLL
            for (int place = 0; place < 9; ++place) {
                const glm::ivec3 step(place % 3 - 1, place / 3 - 1, z);
                if ((place != 4 || z != 0) && isWithinReach(step.x, step.y, z, reach) &&
                    isVoxelOf(voxel + step, shape())) {
                    visit(voxel + step);
                }
            }
        }
    }
};

} // namespace voxloom::segment
