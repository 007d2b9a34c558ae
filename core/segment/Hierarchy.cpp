#include "core/segment/Hierarchy.h"

#include <numeric>

namespace voxloom::segment {

void costByDepth(std::span<Link> passes, std::vector<float> heights) {
    auto parents = countingTo(heights.size());
    const Forest forest{parents.data()};
    for (auto& pass : passes) {
        Index elder = forest.rootOf(pass.first);
        Index younger = forest.rootOf(pass.second);
        if (heights[elder] < heights[younger]) {
            std::swap(elder, younger);
        }
        parents[younger] = elder;
        pass.value = heights[younger] - pass.value;
    }
}

std::vector<float> floodLevels(std::span<const Link> passes, Index basins, Index markers) {
    std::vector<float> levels(std::size_t{basins} + 1, -infinity);
    std::fill_n(levels.begin() + 1, markers, infinity);
    auto parents = countingTo(levels.size());
    const Forest forest{parents.data()};
    // The basins of a set that is still dry form a ring.
    auto next = countingTo(levels.size());
    for (const auto& pass : passes) {
        const auto [low, high] = std::minmax({forest.rootOf(pass.first), forest.rootOf(pass.second)});
        if (low > markers) {
            std::swap(next[low], next[high]);
        } else if (high > markers) {
            for (Index basin = high; levels[basin] == -infinity; basin = next[basin]) {
                levels[basin] = pass.value;
            }
        }
        parents[high] = low;
    }
    return levels;
}

std::optional<std::array<Place, 2>> Merges::lastOf(Index basin) const {
    const Index region = looks[basin].region;
    std::optional<Link> last;
    for (std::size_t link = firstLink; link < links.size(); ++link) {
        if (joined[link] != 0 && looks[links[link].first].region == region &&
            (!last || links[link].value > last->value)) {
            last = links[link];
        }
    }
    if (region == 0 || !last) {
        return std::nullopt;
    }
    auto parents = countingTo(looks.size());
    const Forest parts{parents.data()};
    for (std::size_t link = 0; link < links.size(); ++link) {
        if (joined[link] != 0 && (link < firstLink || links[link].value < last->value)) {
            parts.join(links[link].first, links[link].second);
        }
    }
    const auto summitAround = [&](Index member) {
        Index highest = member;
        for (Index other = 1; other < parents.size(); ++other) {
            highest =
                heights[other] > heights[highest] && parts.rootOf(other) == parts.rootOf(member) ? other : highest;
        }
        return summits[highest];
    };
    return std::array{summitAround(last->first), summitAround(last->second)};
}

void Climbers::meet() {
    ++steps;
    std::vector<std::pair<Place, Index>> arrivals;
    arrivals.reserve(places.size());
    for (std::size_t climber = 0; climber < places.size(); ++climber) {
        arrivals.emplace_back(places[climber], basins[climber]);
    }
    std::ranges::sort(arrivals);
    places.clear();
    basins.clear();
    for (const auto& [place, basin] : arrivals) {
        if (!places.empty() && places.back() == place) {
            meetings.push_back({basins.back(), basin, static_cast<float>(steps)});
        } else {
            places.push_back(place);
            basins.push_back(basin);
        }
    }
}

} // namespace voxloom::segment
