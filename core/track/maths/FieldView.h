#pragma once

#include "core/compute/ImageView.h"

namespace voxloom::track {

/// The eight voxels around a point, as record numbers with trilinear weights.
struct Cell {
    std::array<std::uint32_t, 8> records;
    std::array<float, 8> weights;
};

/// A record of floats for each voxel of a mask. Record 0 is all zeros, and stands for every voxel outside.
struct FieldView {
    /// The record of each voxel, on the grid with its outer voxels repeated once more on every side.
    const std::uint32_t* index = nullptr;
    const float* records = nullptr;
    /// Floats in a record: a multiple of four.
    int stride = 0;
    glm::ivec3 shape{0};
    glm::mat4x3 worldToVoxel{1};

    [[nodiscard]] VOXLOOM_HOST_DEVICE glm::vec3 toVoxel(glm::vec3 world) const {
        return worldToVoxel * glm::vec4(world, 1);
    }
    [[nodiscard]] VOXLOOM_HOST_DEVICE bool contains(glm::vec3 world) const {
        return withinVoxels(toVoxel(world), shape);
    }

    struct Place {
        /// In the index.
        int lowestCorner = 0;
        glm::vec3 fraction{0};
    };

    /// A point outside takes the values at the edge.
    [[nodiscard]] VOXLOOM_HOST_DEVICE Place placeOf(glm::vec3 world) const {
        const glm::vec3 padded = glm::clamp(toVoxel(world) + 1.0F, glm::vec3(0), glm::vec3(shape));
        const glm::ivec3 low(padded);
        return {(low.z * (shape.y + 2) + low.y) * (shape.x + 2) + low.x, padded - glm::vec3(low)};
    }

    /// How far in the index a cell's corner is from its lowest one.
    [[nodiscard]] VOXLOOM_HOST_DEVICE int offsetOf(int corner) const {
        return ((corner >> 2) * (shape.y + 2) + (corner >> 1 & 1)) * (shape.x + 2) + (corner & 1);
    }

    [[nodiscard]] VOXLOOM_HOST_DEVICE std::uint32_t recordOf(glm::ivec3 voxel) const {
        return index[voxloom::offsetOf(voxel + 1, shape + 2)];
    }
    /// The point must lie within the voxels.
    [[nodiscard]] VOXLOOM_HOST_DEVICE std::uint32_t nearestRecord(glm::vec3 world) const {
        return recordOf(toVoxel(world) + 0.5F);
    }

    [[nodiscard]] VOXLOOM_HOST_DEVICE Cell cellAt(glm::vec3 world) const {
        const Place place = placeOf(world);
        Cell cell{};
        VOXLOOM_UNROLL
        for (int corner = 0; corner < 8; ++corner) {
            cell.records[corner] = index[place.lowestCorner + offsetOf(corner)];
            cell.weights[corner] = cornerWeight(place.fraction, corner);
        }
        return cell;
    }

    /// Writes the interpolated record to memory that the team shares. Stride is the records', or 0 if not constant.
    template <int Stride, class Team>
    VOXLOOM_HOST_DEVICE void interpolate(const Team& team, glm::vec3 world, float* __restrict result) const {
        // The width of each lane's loads: the most that keeps eight lanes evenly busy on an FOD.
        constexpr int width = Team::size == 8 ? 2 : 4;
        struct alignas(width * sizeof(float)) Piece {
            std::array<float, width> values;
        };
        const int pieces = (Stride > 0 ? Stride : stride) / width;
        const Cell cell = cellAt(world);
        const auto* source = reinterpret_cast<const Piece*>(records);
        team.sync();
        VOXLOOM_UNROLL
        for (int round = 0; round < (pieces + Team::size - 1) / Team::size; ++round) {
            const int piece = round * Team::size + team.rank();
            if (pieces % Team::size != 0 && piece >= pieces) {
                break;
            }
            std::array<float, width> sum{};
            VOXLOOM_UNROLL
            for (int corner = 0; corner < 8; ++corner) {
                const Piece part = (source + static_cast<std::size_t>(cell.records[corner]) * pieces)[piece];
                VOXLOOM_UNROLL
                for (int lane = 0; lane < width; ++lane) {
                    sum[lane] += cell.weights[corner] * part.values[lane];
                }
            }
            VOXLOOM_UNROLL
            for (int lane = 0; lane < width; ++lane) {
                result[piece * width + lane] = sum[lane];
            }
        }
        team.sync();
    }
};

} // namespace voxloom::track
