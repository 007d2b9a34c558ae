#pragma once

#include "core/data/network/Network.h"
#include "core/trace/maths/Template.h"

#include <functional>

namespace voxloom::trace {

/// The network as it grows, in the tracer's space, and which places its tubes have taken.
class OccupancyGrid {
public:
    explicit OccupancyGrid(const Field& field);

    /// Returns the new node, which has no neighbour yet.
    int add(const Pose& pose, float cost);
    [[nodiscard]] const Pose& poseOf(int node) const { return network.nodes[node].pose.value(); }
    /// The nearest node, of those that `counts`, whose tube comes within `margin` of a place; or -1.
    [[nodiscard]] int ownerOf(glm::vec3 place, float margin, const std::function<bool(int)>& counts = {}) const;

    /// Has the processor fetch what is known of a place, as it will soon be asked for.
    void prefetch(glm::vec3 place) const;

    /// Whether it has an owner, at the widest margin.
    [[nodiscard]] bool isTaken(glm::ivec3 voxel) const { return ownerOf(glm::vec3(voxel) * field_.sides, 99) >= 0; }
    void eraseTaken(std::vector<glm::ivec3>& voxels) const;

    Network network;

private:
    /// A bin is also four voxels long at least, so that there are few of them however long the voxels are.
    static constexpr float binSide = 16;
    /// No margin is wider than this, or than the tube itself.
    static constexpr float widestMargin = 3;

    /// About as many as a thin tube leaves in a bin that it crosses.
    static constexpr int claimsInPage = 18;

    /// The outermost bins reach on beyond the volume.
    [[nodiscard]] glm::ivec3 binAt(glm::vec3 place) const;

    Field field_;
    /// A node, with a ball around its tube and margin. It repeats the tube's size, as the nodes are far apart in
    /// memory.
    struct Claim {
        glm::vec3 centre;
        float squaredReach;
        float radius;
        float smear;
        int node;
    };
    struct Page {
        std::array<Claim, claimsInPage> claims;
        /// The full one before it in its bin, or -1.
        int earlier;
    };
    /// Its last page, and the claims on that.
    struct Bin {
        int page = -1;
        int count = claimsInPage;
    };
    glm::vec3 binSides_;
    glm::ivec3 binCounts_;
    /// A claim is listed in every bin that it reaches.
    std::vector<Bin> bins_;
    LargeVector<Page> pages_;
};

} // namespace voxloom::trace
