#pragma once

#include "core/base/Bytes.h"
#include "core/base/HostDevice.h"

// What the search for ridges takes to a device, and what it brings back. All is in the tracer's space.

namespace voxloom::trace {

/// In voxels: how far beside its tubes a cluster's surroundings go.
inline constexpr float clusterMargin = 3.5F;
/// That by which the image is smoothed, so that a thin tube has one ridge.
inline constexpr float ridgeVariance = 0.8F;

/// A voxel belongs to the surroundings of the node whose wall is nearest, of those that reach it.
struct ClusterNode {
    /// How firmly it holds its own voxel.
    enum Role : std::uint8_t { Outside, Member, Exit };

    glm::vec3 position{0};
    float radius = 0;
    /// The number of its cluster in the batch, or -1.
    int cluster = -1;
    Role role = Outside;

    /// In voxels.
    [[nodiscard]] VOXLOOM_HOST_DEVICE glm::vec3 reachIn(glm::vec3 sides) const {
        return radius / sides + clusterMargin / glm::sqrt(sides);
    }
};

struct ClusterBatch {
    /// Those of its clusters, and all others that may reach into their cells.
    std::vector<ClusterNode> nodes;
    int clusterCount = 0;
    /// The voxels of the clusters' exits.
    std::vector<glm::ivec3> terminals;
};

/// Each stands out more than the one before: from the noise, and then by a share of the greatest height nearby. A dim
/// branch must have the first share where it enters a brighter tube, and a ridge the second.
enum class Brightness : std::uint8_t { Dark, Dim, Entry, Ridge };

struct AscentVoxel {
    glm::ivec3 voxel{0};
    /// The number of its steepest neighbour. A summit is its own.
    int above = 0;
    float height = 0;
    /// Half of the least width at half its height.
    float halfWidth = 0;
    Brightness brightness = Brightness::Dark;
};

/// The ways of steepest ascent in some clusters' surroundings: from the bright voxels, the passes and the terminals.
struct Ascents {
    /// Cluster by cluster.
    LargeVector<AscentVoxel> voxels;
    /// For each cluster the number of its first voxel, and then their count.
    std::vector<int> firsts;
    /// The highest step between each two summits' basins, as its lower voxel and its higher; in the order of the lower.
    std::vector<glm::ivec2> passes;
    /// For each of the batch's, its number; -1 for one that another batch has.
    std::vector<int> terminals;
};

} // namespace voxloom::trace
