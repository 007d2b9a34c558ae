#pragma once

#include "core/compute/Atomic.h"
#include "core/compute/Device.h"
#include "core/trace/maths/Cells.h"
#include "core/trace/maths/Template.h"
#include "core/trace/maths/Walls.h"

// What linking, measuring and proofreading ask of the image. Each is the same code on the CPU and on the GPU, by its
// runner.

namespace voxloom::trace {

template <class Runner>
Patches patchesOn(Device& device, const Field& field, const Pose& pose) {
    DeviceArray<Patches> result(device);
    Patches* patches = result.resize(1);
    Runner::each(
        2 * patchWidth, VOXLOOM_KERNEL(std::uint32_t item) {
            const int number = static_cast<int>(item) / patchWidth;
            const int column = static_cast<int>(item) % patchWidth;
            const Patch patch(field, pose, false, number);
            const PatchColumn read = patch.read(field, column);
            for (int row = 0; row < patchLength; ++row) {
                const int place = (number * patchLength + row) * patchWidth + column;
                patches->values[place] = read[row];
                patches->weights[place] = patch.weight(column, row);
            }
        });
    return result.toHost(0);
}

template <class Runner>
std::vector<Pose> sectionsOn(Device& device, const Field& field, std::span<const Pose> poses) {
    DeviceArray<Pose> result(device, poses);
    Pose* all = result.data();
    Runner::each(poses.size(), VOXLOOM_KERNEL(std::uint32_t item) { all[item] = fitSection(field, all[item]); });
    return result.toHost();
}

template <class Runner>
std::vector<float> valuesOn(Device& device, const Field& field, std::span<const glm::vec3> places) {
    const DeviceArray<glm::vec3> wanted(device, places);
    const glm::vec3* all = wanted.data();
    DeviceArray<float> result(device);
    float* values = result.resize(places.size());
    Runner::each(places.size(), VOXLOOM_KERNEL(std::uint32_t item) { values[item] = field.at(all[item]); });
    return result.toHost();
}

template <class Runner>
std::vector<Ball> ballsOn(Device& device, const Field& field, std::span<const Ball> starts) {
    DeviceArray<Ball> result(device, starts);
    Ball* all = result.data();
    Runner::each(starts.size(), VOXLOOM_KERNEL(std::uint32_t item) { all[item] = fitBall(field, all[item].centre); });
    return result.toHost();
}

/// By binomial weights, within the slice where slices lie far apart.
VOXLOOM_HOST_DEVICE float smoothedAt(const Field& field, glm::ivec3 voxel) {
    const int depth = field.smoothsSlices() ? 1 : 0;
    float sum = 0;
    for (int z = -depth; z <= depth; ++z) {
        for (int place = 0; place < 9; ++place) {
            const glm::ivec3 step(place % 3 - 1, place / 3 - 1, z);
            const glm::ivec3 weights = 2 - glm::abs(step);
            sum += static_cast<float>(weights.x * weights.y * weights.z) * field.valueAt(voxel + step);
        }
    }
    return isFinite(sum) ? (sum / (depth > 0 ? 64.0F : 32.0F) - field.background) * field.gain : 0;
}

/// In a single slice: how far the best short line through a pixel stands above the higher of the two beside it. A slope
/// and a rim give nothing.
VOXLOOM_HOST_DEVICE float ridgeAt(const Field& field, glm::ivec3 pixel) {
    constexpr int turns = 12;
    constexpr int reach = 4;
    float highest = 0;
    for (int turn = 0; turn < turns; ++turn) {
        const glm::vec3 along(unitCircle(pi * static_cast<float>(turn) / turns - pi), 0);
        const glm::vec3 across = 3.0F * glm::vec3(-along.y, along.x, 0);
        glm::vec3 sums(0);
        for (int step = -reach; step <= reach; ++step) {
            const glm::vec3 place = glm::vec3(pixel) + static_cast<float>(step) * along;
            sums += glm::vec3(field.atVoxel(place), field.atVoxel(place - across), field.atVoxel(place + across));
        }
        highest = glm::max(highest, sums.x - glm::max(sums.y, sums.z));
    }
    return highest / (2 * reach + 1);
}

template <class Runner>
void codeCellsOn(Device& device, const Field& field, std::span<const CellLevel> cells, std::uint8_t* codes) {
    const DeviceArray<CellLevel> wanted(device, cells);
    const CellLevel* all = wanted.data();
    const int cellVoxels = cellVoxelsOf(field.shape);
    Runner::each(
        cells.size() * cellVoxels, VOXLOOM_KERNEL(std::uint32_t item) {
            const CellLevel cell = all[item / cellVoxels];
            const glm::ivec3 voxel = voxelInCell(field.shape, cell.number, static_cast<int>(item % cellVoxels));
            float height = 0;
            if (isVoxelOf(voxel, field.shape)) {
                height = field.isFlat() ? ridgeAt(field, voxel) : smoothedAt(field, voxel) - cell.background;
            }
            codes[item] = static_cast<std::uint8_t>(
                glm::min(thresholdCode * std::sqrt(glm::max(height, 0.0F) / cell.threshold), 255.0F));
        });
    device.finish();
}

template <class Runner>
void readCellsOn(Device& device, const Field& field, std::span<const CellLevel> cells, float* values) {
    const DeviceArray<CellLevel> wanted(device, cells);
    const CellLevel* all = wanted.data();
    const int cellVoxels = cellVoxelsOf(field.shape);
    Runner::each(
        cells.size() * cellVoxels, VOXLOOM_KERNEL(std::uint32_t item) {
            const float value = field.valueAt(
                voxelInCell(field.shape, all[item / cellVoxels].number, static_cast<int>(item % cellVoxels)));
            values[item] = isFinite(value) ? (value - field.background) * field.gain : 0;
        });
    device.finish();
}

/// A box of cells around two places, with the cost of crossing each and of the cheapest way to it.
struct CostGrid {
    glm::ivec3 shape;
    /// The first cell's centre and a cell's sides, in the tracer's space.
    glm::vec3 origin;
    glm::vec3 sides;
    float* stepCosts;
    float* costs;

    [[nodiscard]] VOXLOOM_HOST_DEVICE glm::vec3 placeOf(glm::ivec3 cell) const {
        return origin + sides * glm::vec3(cell);
    }
    [[nodiscard]] VOXLOOM_HOST_DEVICE glm::ivec3 cellAt(glm::vec3 place) const {
        return glm::clamp(glm::ivec3(glm::round((place - origin) / sides)), glm::ivec3(0), shape - 1);
    }
    [[nodiscard]] VOXLOOM_HOST_DEVICE float costThrough(glm::ivec3 cell, glm::ivec3 step) const {
        return isVoxelOf(cell + step, shape)
                   ? costs[offsetOf(cell + step, shape)] +
                         stepCosts[offsetOf(cell, shape)] * glm::length(sides * glm::vec3(step))
                   : std::numeric_limits<float>::max();
    }
};

/// Lets each plane across an axis in turn take what is cheaper through the plane before it.
template <class Runner>
void sweepCosts(const CostGrid& costGrid, int axis, int sense, int* changed) {
    const int first = (axis + 1) % 3;
    const int second = (axis + 2) % 3;
    for (int plane = 1; plane < costGrid.shape[axis]; ++plane) {
        Runner::each(
            static_cast<std::size_t>(costGrid.shape[first]) * costGrid.shape[second],
            VOXLOOM_KERNEL(std::uint32_t item) {
                glm::ivec3 cell(0);
                cell[axis] = sense > 0 ? plane : costGrid.shape[axis] - 1 - plane;
                cell[first] = static_cast<int>(item) % costGrid.shape[first];
                cell[second] = static_cast<int>(item) / costGrid.shape[first];
                float& cost = costGrid.costs[offsetOf(cell, costGrid.shape)];
                for (int neighbour = 0; neighbour < 9; ++neighbour) {
                    glm::ivec3 step(-sense);
                    step[first] = neighbour % 3 - 1;
                    step[second] = neighbour / 3 - 1;
                    if (const float through = costGrid.costThrough(cell, step); through < cost) {
                        cost = through;
                        shared::store(*changed, 1);
                    }
                }
            });
    }
}

/// The places along the brightest way from one place to another, a cell apart.
template <class Runner>
std::vector<glm::vec3> brightestWayOn(Device& device, const Field& field, glm::vec3 from, glm::vec3 to) {
    const float mostCells = device.isCuda() ? 4e6F : 1e6F;
    const float margin = 16 + glm::distance(from, to) / 3;
    const glm::vec3 low = glm::max(glm::floor((glm::min(from, to) - margin) / field.sides), 0.0F);
    const glm::vec3 span = glm::min((glm::max(from, to) + margin) / field.sides, glm::vec3(field.shape - 1)) - low;
    const float coarseness = std::max(std::cbrt((span.x + 1) * (span.y + 1) * (span.z + 1) / mostCells), 1.0F);
    const Grid box{glm::ivec3(span / coarseness) + 1};
    DeviceArray<float> cells(device);
    float* room = cells.resize(2 * box.voxelCount());
    const CostGrid costGrid{box.shape, low * field.sides, coarseness * field.sides, room, room + box.voxelCount()};
    Runner::voxels(
        costGrid.shape, VOXLOOM_KERNEL(glm::ivec3 cell) {
            const float brightness = glm::clamp(field.at(costGrid.placeOf(cell)), 0.0F, 2.0F) + field.noise + 0.02F;
            costGrid.stepCosts[offsetOf(cell, costGrid.shape)] = 1 / (brightness * brightness);
            costGrid.costs[offsetOf(cell, costGrid.shape)] = cell == costGrid.cellAt(to) ? 0 : 1e30F;
        });
    DeviceArray<int> counter(device);
    int* count = counter.resize(1);
    // Each round follows a way through at least one more reversal.
    for (int round = 0; round < 12 && (round == 0 || counter.toHost(0) != 0); ++round) {
        Runner::fill(count, 1, 0);
        for (int way = 0; way < 6; ++way) {
            sweepCosts<Runner>(costGrid, way % 3, way < 3 ? 1 : -1, count);
        }
    }
    const int longest = 8 * (costGrid.shape.x + costGrid.shape.y + costGrid.shape.z);
    DeviceArray<glm::vec3> way(device);
    glm::vec3* places = way.resize(longest);
    Runner::each(
        1, VOXLOOM_KERNEL(std::uint32_t /*item*/) {
            glm::ivec3 cell = costGrid.cellAt(from);
            for (*count = 0; *count < longest && cell != costGrid.cellAt(to); ++*count) {
                places[*count] = costGrid.placeOf(cell);
                glm::ivec3 best(1);
                for (int neighbour = 0; neighbour < 27; ++neighbour) {
                    const glm::ivec3 step = neighbourStep(neighbour);
                    best = neighbour != 13 && costGrid.costThrough(cell, step) < costGrid.costThrough(cell, best)
                               ? step
                               : best;
                }
                cell += best;
            }
        });
    way.resize(counter.toHost(0));
    auto result = way.toHost();
    result.push_back(to);
    return result;
}

} // namespace voxloom::trace
