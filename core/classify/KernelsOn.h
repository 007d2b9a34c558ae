#pragma once

#include "core/classify/Kernels.h"

namespace voxloom::classify {

/// The value; and from derivatives that are scaled by the sigma: the gradient's length, the Laplacian, its part along
/// z, the Hessian's norm, and the second derivative along the gradient, which tells the two sides of an edge apart.
VOXLOOM_HOST_DEVICE std::array<float, featuresOfScale> featuresAt(const float* image, glm::ivec3 shape, glm::vec3 sigma,
                                                                  glm::ivec3 voxel) {
    const float* middle = image + offsetOf(voxel, shape);
    const float centre = isFinite(*middle) ? *middle : 0;
    const glm::vec<3, std::ptrdiff_t> strides(1, shape.x, static_cast<std::ptrdiff_t>(shape.x) * shape.y);
    const auto back = -strides * glm::vec<3, std::ptrdiff_t>(glm::min(voxel, 1));
    const auto forth = strides * glm::vec<3, std::ptrdiff_t>(glm::min(shape - 1 - voxel, 1));
    const auto at = [&](std::ptrdiff_t offset) { return isFinite(middle[offset]) ? middle[offset] : centre; };
    glm::vec3 slope(0);
    glm::vec3 bend(0);
    glm::vec3 twist(0);
    VOXLOOM_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
        const int other = (axis + 1) % 3;
        // At an edge the one neighbour gives the slope, and there is no bend.
        const bool isInner = back[axis] != 0 && forth[axis] != 0;
        slope[axis] = (isInner ? 0.5F : 1) * sigma[axis] * (at(forth[axis]) - at(back[axis]));
        bend[axis] = isInner ? sigma[axis] * sigma[axis] * ((at(forth[axis]) - centre) + (at(back[axis]) - centre)) : 0;
        twist[axis] = 0.25F * sigma[axis] * sigma[other] *
                      ((at(forth[axis] + forth[other]) - at(forth[axis] + back[other])) -
                       (at(back[axis] + forth[other]) - at(back[axis] + back[other])));
    }
    const float steepness = std::sqrt(glm::dot(slope, slope));
    const glm::vec3 way = steepness > 0 ? slope / steepness : slope;
    return {centre,
            steepness,
            bend.x + bend.y + bend.z,
            bend.z,
            std::sqrt(glm::dot(bend, bend) + 2 * glm::dot(twist, twist)),
            glm::dot(bend, way * way) + 2 * glm::dot(twist, way * glm::vec3(way.y, way.z, way.x))};
}

VOXLOOM_HOST_DEVICE float readVotes(const ForestView& forest, const float* features, std::size_t stride,
                                    const Reading& reading) {
    // A byte for each class, so that the counts stay in registers.
    std::uint64_t firstEight = 0;
    std::uint64_t others = 0;
    for (int tree = 0; tree < forest.trees; ++tree) {
        const Node* nodes = forest.nodes + forest.roots[tree];
        Node node = *nodes;
        while (node.feature >= 0) {
            node = nodes[node.next + (features[node.feature * stride] > node.threshold ? 1 : 0)];
        }
        (node.next < 8 ? firstEight : others) += std::uint64_t{1} << 8 * (node.next % 8U);
    }
    float sum = 0;
    glm::vec2 leading(0);
    VOXLOOM_UNROLL
    for (unsigned own = 0; own < mostClasses; ++own) {
        const auto votes = static_cast<float>((own < 8 ? firstEight : others) >> 8 * (own % 8) & 255U);
        sum += reading.weights[own] * votes;
        leading = {glm::max(leading.x, votes), glm::max(leading.y, glm::min(leading.x, votes))};
    }
    const auto trees = static_cast<float>(forest.trees);
    return reading.isUncertainty ? 1 - (leading.x - leading.y) / trees : sum / trees;
}

template <class Runner>
class KernelsOn : public Kernels {
public:
    void describe(const ScaleSpace& channel, const Items& items, float* features) override {
        Runner::each(
            items.count, VOXLOOM_KERNEL(std::uint32_t item) {
                const std::size_t row = (items.first + item) / glm::max(items.block.shape.x, 1);
                const glm::ivec3 voxel =
                    items.list != nullptr
                        ? items.list[item]
                        : items.block.corner + glm::ivec3(items.first + item - row * items.block.shape.x,
                                                          row % items.block.shape.y, row / items.block.shape.y);
                float* next = features + item;
                VOXLOOM_UNROLL
                for (int scale = 0; scale < scaleCount; ++scale) {
                    for (const float feature :
                         featuresAt(channel.smoothed[scale], channel.shape, channel.sigmas[scale], voxel)) {
                        *next = feature;
                        next += items.count;
                    }
                }
                for (const float* contrast : channel.contrasts) {
                    *next = isFinite(contrast[offsetOf(voxel, channel.shape)])
                                ? contrast[offsetOf(voxel, channel.shape)]
                                : 0;
                    next += items.count;
                }
            });
    }
    void predict(const ForestView& forest, const float* features, std::size_t count, const Reading& reading,
                 float* output) override {
        Runner::each(
            count,
            VOXLOOM_KERNEL(std::uint32_t item) { output[item] = readVotes(forest, features + item, count, reading); });
    }
};

} // namespace voxloom::classify
