#include "core/trace/Territory.h"

namespace voxloom::trace {

std::uint64_t Territory::keyOf(glm::ivec3 bin) {
    const glm::u64vec3 bits = glm::u64vec3(glm::uvec3(bin) & 0x1FFFFFU);
    return bits.x | bits.y << 21U | bits.z << 42U;
}

int Territory::add(const Pose& pose, float cost) {
    const int node = static_cast<int>(network.nodes.size());
    network.nodes.push_back({.position = pose.position, .radius = pose.radius, .cost = cost, .pose = pose});
    const glm::vec3 reach =
        glm::vec3(field_.reachOf(pose, {1, 0, 0}), field_.reachOf(pose, {0, 1, 0}), field_.reachOf(pose, {0, 0, 1})) +
        std::max(widestMargin, pose.radius / 2);
    const float furthest = std::max({reach.x, reach.y, reach.z});
    const glm::ivec3 low = glm::floor((pose.position - reach) / binSide);
    const glm::ivec3 high = glm::floor((pose.position + reach) / binSide);
    for (int z = low.z; z <= high.z; ++z) {
        for (int y = low.y; y <= high.y; ++y) {
            for (int x = low.x; x <= high.x; ++x) {
                bins_[keyOf({x, y, z})].push_back({pose.position, furthest * furthest, node});
            }
        }
    }
    network.nodes.back().neighbours.reserve(2);
    return node;
}

int Territory::ownerOf(glm::vec3 place, float margin, const std::function<bool(int)>& counts) const {
    const auto bin = bins_.find(keyOf(glm::floor(place / binSide)));
    if (bin == bins_.end()) {
        return -1;
    }
    int owner = -1;
    float nearest = 1e9F;
    for (const auto& [centre, squaredRadius, node] : bin->second) {
        const glm::vec3 offset = place - centre;
        if (glm::dot(offset, offset) > std::min(squaredRadius, nearest * nearest)) {
            continue;
        }
        const Pose& pose = poseOf(node);
        const float distance = glm::length(offset);
        if (distance < nearest &&
            distance <= field_.reachOf(pose, offset / std::max(distance, 1e-6F)) +
                            std::min(margin, std::max(widestMargin, pose.radius / 2)) &&
            (!counts || counts(node))) {
            owner = node;
            nearest = distance;
        }
    }
    return owner;
}

} // namespace voxloom::trace
