#pragma once

#include "core/trace/maths/Cells.h"
#include "core/trace/maths/Template.h"

#include <span>
#include <vector>

namespace voxloom::trace {

/// The voxels of some cells of a volume, numbered cell by cell. Such a number is a place.
class CellVoxels {
public:
    /// To a neighbour: how far it lies among a cell's voxels, in voxels, and in the tracer's space.
    struct Move {
        glm::ivec3 step;
        int offset;
        float voxels;
        float length;
    };

    CellVoxels(std::span<const CellLevel> cells, std::span<const std::uint8_t> codes, const Field& field);

    [[nodiscard]] std::size_t size() const { return codes_.size(); }
    [[nodiscard]] int cellVoxels() const { return cellVoxels_; }
    [[nodiscard]] std::span<const glm::ivec3> corners() const { return corners_; }

    /// -1 outside the cells.
    [[nodiscard]] int placeOf(glm::ivec3 voxel) const {
        const int slot = isVoxelOf(voxel, shape_) ? slots_[offsetOf(voxel / cellSide, counts_)] : -1;
        return slot < 0 ? -1 : slot * cellVoxels_ + static_cast<int>(offsetOf(voxel % cellSide, glm::ivec3(cellSide)));
    }
    [[nodiscard]] glm::ivec3 voxelAt(int place) const {
        const int offset = place % cellVoxels_;
        return corners_[place / cellVoxels_] +
               glm::ivec3(offset % cellSide, offset / cellSide % cellSide, offset / (cellSide * cellSide));
    }
    [[nodiscard]] std::uint8_t codeAt(int place) const { return codes_[place]; }
    /// 1 at the threshold.
    [[nodiscard]] float heightAt(int place) const {
        return static_cast<float>(codes_[place] * codes_[place]) / (thresholdCode * thresholdCode);
    }

    /// Calls `visit(place, move)`.
    template <class Visit>
    void forNeighbours(int place, const Visit& visit) const {
        const glm::ivec3 voxel = voxelAt(place);
        const glm::ivec3 inCell = voxel & (cellSide - 1);
        const glm::ivec3 room = glm::min(shape_ - (voxel - inCell), cellSide);
        for (const Move& move : moves_) {
            if (const int other =
                    isVoxelOf(inCell + move.step, room) ? place + move.offset : placeOf(voxel + move.step);
                other >= 0) {
                visit(other, move);
            }
        }
    }

private:
    std::span<const std::uint8_t> codes_;
    glm::ivec3 shape_;
    glm::ivec3 counts_;
    int cellVoxels_;
    std::vector<glm::ivec3> corners_;
    /// For each cell of the volume, its number among these, or -1.
    std::vector<int> slots_;
    std::vector<Move> moves_;
};

} // namespace voxloom::trace
