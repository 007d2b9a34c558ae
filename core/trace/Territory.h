#pragma once

#include "core/trace/Network.h"
#include "core/trace/maths/Template.h"

#include <functional>
#include <unordered_map>

namespace voxloom::trace {

/// The network as it grows, in the tracer's space, and which places its tubes have taken.
class Territory {
public:
    explicit Territory(const Field& field) : field_(field) {}

    /// Returns the new node, which has no neighbour yet.
    int add(const Pose& pose, float cost);
    [[nodiscard]] const Pose& poseOf(int node) const { return network.nodes[node].pose.value(); }
    /// The nearest node, of those that `counts`, whose tube comes within `margin` of a place; or -1.
    [[nodiscard]] int ownerOf(glm::vec3 place, float margin, const std::function<bool(int)>& counts = {}) const;

    Network network;

private:
    static constexpr float binSide = 20;
    /// No margin is wider than this, or than the tube itself.
    static constexpr float widestMargin = 3;

    [[nodiscard]] static std::uint64_t keyOf(glm::ivec3 bin);

    Field field_;
    /// A node, with a ball around its tube and margin.
    struct Claim {
        glm::vec3 centre;
        float squaredRadius;
        int node;
    };
    /// A claim is listed in every bin that it reaches.
    std::unordered_map<std::uint64_t, std::vector<Claim>> bins_;
};

} // namespace voxloom::trace
