#include "core/track/lines/Graph.h"

#include <algorithm>

namespace voxloom::track {

std::vector<Capsule> graphOf(const Connectome& connectome, std::size_t mostEdges, double& highest) {
    const auto& regions = connectome.regions;
    std::vector<std::pair<std::size_t, std::size_t>> pairs;
    Box box{regions.front().centre, regions.front().centre};
    for (std::size_t first = 0; first < regions.size(); ++first) {
        box = {glm::min(box.low, regions[first].centre), glm::max(box.high, regions[first].centre)};
        for (std::size_t second = 0; second < first; ++second) {
            pairs.insert(pairs.end(), connectome.between(first, second).lines > 0 ? 1 : 0, {first, second});
        }
    }
    const auto sumsOf = [&](const auto& pair) { return connectome.between(pair.first, pair.second); };
    std::ranges::stable_sort(pairs, std::greater(), [&](const auto& pair) { return sumsOf(pair).weight; });
    pairs.resize(std::min(pairs.size(), mostEdges));
    highest = 1e-30;
    for (const auto& pair : pairs) {
        highest = std::max(highest, connectome.valueOf(sumsOf(pair)));
    }
    // The balls are about an eighth of the way to their neighbours on a sphere.
    const double radius = glm::distance(box.low, box.high) / 8 / std::sqrt(static_cast<double>(regions.size()) + 8);
    std::vector<Capsule> capsules;
    capsules.reserve(regions.size() + pairs.size());
    for (const auto& region : regions) {
        capsules.push_back({{region.centre, radius}, {region.centre, radius}, {0.85, 0.85, 0.88, 0}});
    }
    for (const auto& pair : pairs) {
        const double share = std::max(connectome.valueOf(sumsOf(pair)) / highest, 0.0);
        const double thickness = radius * (0.06 + 0.5 * std::sqrt(share));
        capsules.push_back(
            {{regions[pair.first].centre, thickness}, {regions[pair.second].centre, thickness}, {share, share, 0, -1}});
    }
    return capsules;
}

} // namespace voxloom::track
