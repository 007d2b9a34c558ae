#pragma once

#include "core/compute/Atomic.h"
#include "core/compute/Device.h"
#include "core/trace/maths/Template.h"

// What proofreading asks of the image. Each is the same code on the CPU and on the GPU, by its runner.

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

/// A box of cells around two places, with the cost of crossing each and of the cheapest way to it.
struct Maze {
    glm::ivec3 shape;
    /// The first cell's centre and a cell's sides, in the tracer's space.
    glm::vec3 origin;
    glm::vec3 sides;
    float* tolls;
    float* costs;

    [[nodiscard]] VOXLOOM_HOST_DEVICE glm::vec3 placeOf(glm::ivec3 cell) const {
        return origin + sides * glm::vec3(cell);
    }
    [[nodiscard]] VOXLOOM_HOST_DEVICE glm::ivec3 cellAt(glm::vec3 place) const {
        return glm::clamp(glm::ivec3(glm::round((place - origin) / sides)), glm::ivec3(0), shape - 1);
    }
    [[nodiscard]] VOXLOOM_HOST_DEVICE float costThrough(glm::ivec3 cell, glm::ivec3 step) const {
        return isVoxelOf(cell + step, shape) ? costs[offsetOf(cell + step, shape)] +
                                                   tolls[offsetOf(cell, shape)] * glm::length(sides * glm::vec3(step))
                                             : std::numeric_limits<float>::max();
    }
};

/// Lets each plane across an axis in turn take what is cheaper through the plane before it.
template <class Runner>
void sweepMaze(const Maze& maze, int axis, int sense, int* changed) {
    const int first = (axis + 1) % 3;
    const int second = (axis + 2) % 3;
    for (int plane = 1; plane < maze.shape[axis]; ++plane) {
        Runner::each(
            static_cast<std::size_t>(maze.shape[first]) * maze.shape[second], VOXLOOM_KERNEL(std::uint32_t item) {
                glm::ivec3 cell(0);
                cell[axis] = sense > 0 ? plane : maze.shape[axis] - 1 - plane;
                cell[first] = static_cast<int>(item) % maze.shape[first];
                cell[second] = static_cast<int>(item) / maze.shape[first];
                float& cost = maze.costs[offsetOf(cell, maze.shape)];
                for (int neighbour = 0; neighbour < 9; ++neighbour) {
                    glm::ivec3 step(-sense);
                    step[first] = neighbour % 3 - 1;
                    step[second] = neighbour / 3 - 1;
                    if (const float through = maze.costThrough(cell, step); through < cost) {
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
    const glm::vec3 span =
        glm::min((glm::max(from, to) + margin) / field.sides, glm::vec3(field.image.shape - 1)) - low;
    const float coarseness = std::max(std::cbrt((span.x + 1) * (span.y + 1) * (span.z + 1) / mostCells), 1.0F);
    const Grid box{glm::ivec3(span / coarseness) + 1};
    DeviceArray<float> cells(device);
    float* room = cells.resize(2 * box.voxelCount());
    const Maze maze{box.shape, low * field.sides, coarseness * field.sides, room, room + box.voxelCount()};
    Runner::voxels(
        maze.shape, VOXLOOM_KERNEL(glm::ivec3 cell) {
            const float brightness = glm::clamp(field.at(maze.placeOf(cell)), 0.0F, 2.0F) + field.noise + 0.02F;
            maze.tolls[offsetOf(cell, maze.shape)] = 1 / (brightness * brightness);
            maze.costs[offsetOf(cell, maze.shape)] = cell == maze.cellAt(to) ? 0 : 1e30F;
        });
    DeviceArray<int> counter(device);
    int* count = counter.resize(1);
    // Each round follows a way through at least one more reversal.
    for (int round = 0; round < 12 && (round == 0 || counter.toHost(0) != 0); ++round) {
        Runner::fill(count, 1, 0);
        for (int way = 0; way < 6; ++way) {
            sweepMaze<Runner>(maze, way % 3, way < 3 ? 1 : -1, count);
        }
    }
    const int longest = 8 * (maze.shape.x + maze.shape.y + maze.shape.z);
    DeviceArray<glm::vec3> way(device);
    glm::vec3* places = way.resize(longest);
    Runner::each(
        1, VOXLOOM_KERNEL(std::uint32_t /*item*/) {
            glm::ivec3 cell = maze.cellAt(from);
            for (*count = 0; *count < longest && cell != maze.cellAt(to); ++*count) {
                places[*count] = maze.placeOf(cell);
                glm::ivec3 best(1);
                for (int neighbour = 0; neighbour < 27; ++neighbour) {
                    const glm::ivec3 step = glm::ivec3(neighbour % 3, neighbour / 3 % 3, neighbour / 9) - 1;
                    best = neighbour != 13 && maze.costThrough(cell, step) < maze.costThrough(cell, best) ? step : best;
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
