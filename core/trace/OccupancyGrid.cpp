#include "core/trace/OccupancyGrid.h"

#include "core/compute/HostRunner.h"

namespace voxloom::trace {

OccupancyGrid::OccupancyGrid(const Field& field)
    : field_(field), binSides_(glm::max(4.0F * field.sides, binSide)),
      binCounts_(glm::ivec3(glm::vec3(field.shape) * field.sides / binSides_) + 1),
      bins_(Grid{binCounts_}.voxelCount()) {}

glm::ivec3 OccupancyGrid::binAt(glm::vec3 place) const {
    return glm::clamp(glm::ivec3(place / binSides_), glm::ivec3(0), binCounts_ - 1);
}

int OccupancyGrid::add(const Pose& pose, float cost) {
    const int node = static_cast<int>(network.nodes.size());
    network.nodes.push_back({.position = pose.position, .radius = pose.radius, .cost = cost, .pose = pose});
    const float reach =
        std::max({field_.reachOf(pose, {1, 0, 0}), field_.reachOf(pose, {0, 1, 0}), field_.reachOf(pose, {0, 0, 1})}) +
        std::max(widestMargin, pose.radius / 2);
    const Claim claim{pose.position, reach * reach, pose.radius, pose.smear, node};
    const glm::ivec3 low = binAt(pose.position - reach);
    const glm::ivec3 high = binAt(pose.position + reach);
    for (int z = low.z; z <= high.z; ++z) {
        for (int y = low.y; y <= high.y; ++y) {
            for (int x = low.x; x <= high.x; ++x) {
                Bin& bin = bins_[offsetOf({x, y, z}, binCounts_)];
                if (bin.count == claimsInPage) {
                    pages_.push_back({.earlier = bin.page});
                    bin = {static_cast<int>(pages_.size()) - 1, 0};
                }
                pages_[bin.page].claims.at(bin.count++) = claim;
            }
        }
    }
    return node;
}

int OccupancyGrid::ownerOf(glm::vec3 place, float margin, const std::function<bool(int)>& counts) const {
    int owner = -1;
    float nearest = 1e9F;
    const auto consider = [&](const Claim& claim) {
        const auto& [centre, squaredReach, radius, smear, node] = claim;
        const glm::vec3 offset = place - centre;
        if (glm::dot(offset, offset) > std::min(squaredReach, nearest * nearest)) {
            return;
        }
        const float distance = glm::length(offset);
        if (distance < nearest &&
            distance <= field_.reachOf({.radius = radius, .smear = smear}, offset / std::max(distance, 1e-6F)) +
                            std::min(margin, std::max(widestMargin, radius / 2)) &&
            (!counts || counts(node))) {
            owner = node;
            nearest = distance;
        }
    };
    for (Bin bin = bins_[offsetOf(binAt(place), binCounts_)]; bin.page >= 0; bin = {pages_[bin.page].earlier}) {
        std::ranges::for_each(std::span(pages_[bin.page].claims).first(bin.count), consider);
    }
    return owner;
}

void OccupancyGrid::prefetch(glm::vec3 place) const {
    constexpr std::size_t cacheLine = 64;
    if (const int page = bins_[offsetOf(binAt(place), binCounts_)].page; page >= 0) {
        const auto bytes = std::as_bytes(std::span(&pages_[page], 1));
        for (std::size_t first = 0; first < bytes.size(); first += cacheLine) {
            __builtin_prefetch(&bytes[first]);
        }
    }
}

void OccupancyGrid::eraseTaken(std::vector<glm::ivec3>& voxels) const {
    std::vector<char> taken(voxels.size());
    HostRunner::each(voxels.size(), [&](std::uint32_t number) { taken[number] = isTaken(voxels[number]) ? 1 : 0; });
    std::erase_if(voxels, [&](const glm::ivec3& voxel) { return taken[&voxel - voxels.data()] != 0; });
}

} // namespace voxloom::trace
