#include "core/data/Brush.h"

namespace voxloom {

Dab dabIn(std::span<const double> numbers) {
    return {{numbers[0], numbers[1], numbers[2]}, numbers[3], static_cast<int>(std::clamp(numbers[4], 0.0, 3.0))};
}

Value transformedDabs(const Value& painted, const glm::dmat4& matrix) {
    Numbers moved = std::get<Numbers>(painted);
    for (std::span dab(moved); !dab.empty(); dab = dab.subspan(numbersInDab)) {
        std::ranges::copy(numbersOf(matrix * glm::dvec4(dab[0], dab[1], dab[2], 1)), dab.begin());
        dab[3] *= leastScaleOf(matrix);
        dab[4] = dab[4] >= 0 && dab[4] < 3 ? orientationOf(matrix).worldAxis[static_cast<int>(dab[4])] : 3;
    }
    return moved;
}

Parameter maskDabsParameter(Stage stage) {
    return {.name = "dabs",
            .type = ValueType::List,
            .stage = stage,
            .groupSize = numbersInDab,
            .isHandEdit = true,
            .transformed = transformedDabs,
            .help = "What is painted into the mask, each dab as X,Y,Z,RADIUS,AXIS,VALUE. AXIS is 0, 1 or 2 for a disc "
                    "across x, y or z, and 3 for a ball. VALUE is 1 to add, and 0 to erase."};
}

void paintMask(const Numbers& dabs, const Grid& grid, std::span<std::uint8_t> mask) {
    for (std::span dab(dabs); !dab.empty(); dab = dab.subspan(numbersInDab)) {
        forVoxelsUnder(dabIn(dab), grid, [&](glm::ivec3 voxel) { mask[grid.indexOf(voxel)] = dab[5] != 0 ? 1 : 0; });
    }
}

int voxelAxisAlong(const Grid& grid, int worldAxis) {
    const glm::ivec3 worldAxes = orientationOf(grid.voxelToWorld).worldAxis;
    int axis = 0;
    for (; axis < 3 && worldAxes[axis] != worldAxis; ++axis) {
    }
    return axis;
}

void forVoxelsUnder(const Dab& dab, const Grid& grid, const std::function<void(glm::ivec3)>& visit) {
    const glm::ivec3 middle = grid.voxelNear(dab.centre);
    glm::dvec3 reach = std::abs(dab.radius) * grid.voxelsPerUnit() + 1.0;
    glm::dvec3 centre = grid.worldToVoxel() * glm::dvec4(dab.centre, 1);
    if (const int axis = voxelAxisAlong(grid, dab.axis); axis < 3) {
        reach[axis] = 0;
        centre[axis] = middle[axis];
    }
    const glm::ivec3 low = glm::clamp(glm::dvec3(middle) - reach, glm::dvec3(0), glm::dvec3(grid.shape));
    const glm::ivec3 high = glm::clamp(glm::dvec3(middle) + reach, glm::dvec3(-1), glm::dvec3(grid.shape - 1));
    const glm::dmat3 toWorld(grid.voxelToWorld);
    forVoxelsIn({low, high - low + 1}, [&](glm::ivec3 voxel) {
        if (voxel == middle || glm::length(toWorld * (glm::dvec3(voxel) - centre)) <= dab.radius * (1 + 1e-9)) {
            visit(voxel);
        }
    });
}

} // namespace voxloom
