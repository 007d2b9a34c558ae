#pragma once

#include "core/compute/Canvas.h"

// The steps of the iterative methods, beside projecting and backprojecting.

namespace voxloom::reconstruct {

/// result = a × first + b × second
template <class Runner>
void blend(glm::ivec3 shape, float* result, float a, const float* first, float b, const float* second) {
    Runner::voxels(
        shape, VOXLOOM_KERNEL(glm::ivec3 place) {
            const std::size_t item = offsetOf(place, shape);
            result[item] = a * first[item] + b * second[item];
        });
}

template <class Runner>
void setAll(glm::ivec3 shape, float* values, float value) {
    Runner::voxels(shape, VOXLOOM_KERNEL(glm::ivec3 place) { values[offsetOf(place, shape)] = value; });
}

/// The sums of products along y, for each x and z.
template <class Runner>
void sumProducts(glm::ivec3 shape, const float* first, const float* second, double* sums) {
    const glm::ivec3 lines(shape.x, shape.z, 1);
    Runner::voxels(
        lines, VOXLOOM_KERNEL(glm::ivec3 line) {
            double sum = 0;
            for (int y = 0; y < shape.y; ++y) {
                const std::size_t item = offsetOf({line.x, y, line.y}, shape);
                sum += double{first[item]} * second[item];
            }
            sums[offsetOf(line, lines)] = sum;
        });
}

/// A ray that only grazes the volume counts for nothing.
template <class Runner>
void divideByLengths(glm::ivec3 shape, float* rays, const float* lengths) {
    Runner::voxels(
        shape, VOXLOOM_KERNEL(glm::ivec3 place) {
            const std::size_t item = offsetOf(place, shape);
            rays[item] = lengths[item] > 0.5F ? rays[item] / lengths[item] : 0;
        });
}

/// The root of each second difference along the columns, so that the sum of squares is that of their sizes.
template <class Runner>
void takeRoughness(glm::ivec3 shape, const float* rays, float* result) {
    Runner::voxels(
        shape, VOXLOOM_KERNEL(glm::ivec3 place) {
            const std::size_t item = offsetOf(place, shape);
            result[item] = place.x > 0 && place.x < shape.x - 1
                               ? std::sqrt(std::fabs(rays[item - 1] - 2 * rays[item] + rays[item + 1]))
                               : 0;
        });
}

/// Moves each voxel by its backprojection, over how many rays meet it.
struct Descent {
    glm::ivec3 shape;
    float* values;
    const float* backprojection;
    const float* coverage;
    float least;

    /// For total variation: the values carried on by their last move, the dual of their gradient as three volumes,
    /// what that adds to the coverage, and the step's length.
    float* ahead = nullptr;
    float* duals = nullptr;
    float stiffness = 0;
    float length = 1;

    [[nodiscard]] VOXLOOM_HOST_DEVICE float& dualAt(glm::ivec3 voxel, int axis) const {
        return duals[offsetOf(voxel + glm::ivec3(0, 0, axis * shape.z), shape)];
    }
    [[nodiscard]] static VOXLOOM_HOST_DEVICE glm::ivec3 stepAlong(int axis) {
        return {axis == 0, axis == 1, axis == 2};
    }
};

template <class Runner>
void descend(const Descent& job) {
    Runner::voxels(
        job.shape, VOXLOOM_KERNEL(glm::ivec3 voxel) {
            const std::size_t item = offsetOf(voxel, job.shape);
            float push = job.backprojection[item];
            for (int axis = 0; axis < 3 && job.duals != nullptr; ++axis) {
                push += job.dualAt(voxel, axis) -
                        (voxel[axis] > 0 ? job.dualAt(voxel - Descent::stepAlong(axis), axis) : 0);
            }
            const float before = job.values[item];
            const float weight = job.coverage[item] + job.stiffness;
            job.values[item] = glm::max(before + (weight > 1e-3F ? job.length * push / weight : 0), job.least);
            if (job.ahead != nullptr) {
                job.ahead[item] = 2 * job.values[item] - before;
            }
        });
}

/// Adds the gradient to its duals, and keeps them within a ball.
template <class Runner>
void ascend(const Descent& job, float rate, float radius) {
    Runner::voxels(
        job.shape, VOXLOOM_KERNEL(glm::ivec3 voxel) {
            glm::vec3 dual(0);
            for (int axis = 0; axis < 3; ++axis) {
                const glm::ivec3 next = glm::min(voxel + Descent::stepAlong(axis), job.shape - 1);
                dual[axis] = job.dualAt(voxel, axis) +
                             rate * (job.ahead[offsetOf(next, job.shape)] - job.ahead[offsetOf(voxel, job.shape)]);
            }
            const float size = glm::length(dual);
            for (int axis = 0; axis < 3; ++axis) {
                job.dualAt(voxel, axis) = size > radius ? dual[axis] / size * radius : dual[axis];
            }
        });
}

template <class Runner>
void paintPart(const float* values, const Block& whole, float scale, const Block& block, const CanvasView& target) {
    Runner::voxels(
        block.shape, VOXLOOM_KERNEL(glm::ivec3 inBlock) {
            const glm::ivec3 voxel = block.corner + inBlock;
            target.set(voxel, scale * values[offsetOf(voxel - whole.corner, whole.shape)]);
        });
}

} // namespace voxloom::reconstruct
