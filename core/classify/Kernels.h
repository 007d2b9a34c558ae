#pragma once

#include "core/compute/Canvas.h"

namespace voxloom::classify {

inline constexpr int scaleCount = 4;
inline constexpr int featuresOfScale = 6;
/// With the local contrast of bright and of dark objects.
inline constexpr int featuresOfChannel = scaleCount * featuresOfScale + 2;
inline constexpr int mostClasses = 16;

/// What one channel's features are read from.
struct ScaleSpace {
    std::array<const float*, scaleCount> smoothed{};
    std::array<const float*, 2> contrasts{};
    /// Each Gaussian's sigma, in voxels.
    std::array<glm::vec3, scaleCount> sigmas{};
    glm::ivec3 shape{0};
};

/// Some voxels: those of a list in the device's memory, or else a stretch of a block's.
struct Items {
    std::size_t count = 0;
    const glm::ivec3* list = nullptr;
    Block block;
    std::size_t first = 0;
};

/// A node of a decision tree. A value above the threshold leads to the node after `next`.
struct Node {
    float threshold = 0;
    /// Negative for a leaf, whose `next` is its class.
    std::int16_t feature = -1;
    /// Within its tree.
    std::uint16_t next = 0;
};

struct ForestView {
    const Node* nodes = nullptr;
    const std::uint32_t* roots = nullptr;
    int trees = 0;
};

/// What is made of the classes' probabilities.
struct Reading {
    /// The result is their sum by these weights.
    std::array<float, mostClasses> weights{};
    /// Or else one less the lead of the likeliest class over the next.
    bool isUncertainty = false;
};

/// Arrays are in the device's memory. Features are stored one after another, each for all items.
class Kernels : public NonCopyable {
public:
    virtual void describe(const ScaleSpace& channel, const Items& items, float* features) = 0;
    virtual void predict(const ForestView& forest, const float* features, std::size_t count, const Reading& reading,
                         float* output) = 0;
};

[[nodiscard]] std::shared_ptr<Kernels> makeHostKernels();

} // namespace voxloom::classify
