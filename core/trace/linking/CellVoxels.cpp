#include "core/trace/linking/CellVoxels.h"

#include "core/base/Grid.h"

namespace voxloom::trace {

CellVoxels::CellVoxels(std::span<const CellLevel> cells, std::span<const std::uint8_t> codes, const Field& field)
    : codes_(codes), shape_(field.shape), counts_(cellsOf(shape_)), cellVoxels_(cellVoxelsOf(shape_)),
      slots_(Grid{counts_}.voxelCount(), -1) {
    for (const CellLevel& cell : cells) {
        slots_[cell.number] = static_cast<int>(corners_.size());
        corners_.push_back(voxelInCell(shape_, cell.number, 0));
    }
    for (int number = 0; number < 27; ++number) {
        const glm::ivec3 step = neighbourStep(number);
        if (step != glm::ivec3(0) && (step.z == 0 || !field.isFlat())) {
            moves_.push_back({step, step.x + cellSide * (step.y + cellSide * step.z), glm::length(glm::vec3(step)),
                              glm::length(glm::vec3(step) * field.sides)});
        }
    }
}

} // namespace voxloom::trace
