// The number of dents that are deeper than a depth falls exponentially with it, and that of objects hardly at all.

#include "core/segment/NoiseDepth.h"

#include "core/compute/Parallel.h"

namespace voxloom::segment {
namespace {

/// Otsu's shallow class is taken for the dents. The depth is where few of them are left for each object.
double depthBetweenClasses(std::span<const float> rising) {
    // Of the depths before each: their number, their sum and that of their squares.
    std::vector<glm::dvec3> sums{glm::dvec3(0)};
    for (const double depth : rising) {
        sums.push_back(sums.back() + glm::dvec3(1, depth, depth * depth));
    }
    const glm::dvec3 dents = std::ranges::max(sums, {}, [&](const glm::dvec3& low) {
        const glm::dvec3 high = sums.back() - low;
        return low.x * high.x > 0 ? low.x * high.x * std::pow(high.y / high.x - low.y / low.x, 2) : 0;
    });
    const glm::dvec3 objects = sums.back() - dents;
    const double mean = dents.y / dents.x;
    // The two are equal for noise. Where there is none, the shallower objects have a small deviation.
    const double scale = std::min(mean, std::sqrt(std::max(dents.z / dents.x - mean * mean, 0.0)));
    const double usual = objects.y / objects.x;
    return std::clamp(2.6 * scale * std::log1p(dents.x / objects.x), 0.12 * usual, usual);
}

/// Where objects are very few, both classes are noise, and the logarithm of the count has a knee further on.
std::optional<double> kneeBeyond(double first, std::span<const float> all) {
    const std::span rising(std::ranges::upper_bound(all, first), all.end());
    // The deepest may be far from the others.
    const std::size_t outliers = rising.size() / 100 + 1;
    if (rising.size() <= outliers + 1) {
        return std::nullopt;
    }
    const auto line = rising.first(rising.size() - outliers);
    const auto countFrom = [&](const float& depth) {
        return static_cast<double>(rising.data() + rising.size() - &depth);
    };
    const auto fallAt = [&](const float& depth) {
        return std::log(static_cast<double>(rising.size()) / countFrom(depth));
    };
    const double slope = fallAt(line.back()) / (line.back() - first);
    const auto sagAt = [&](const float& depth) { return fallAt(depth) - slope * (depth - first); };
    const auto knee = std::ranges::max_element(line, {}, sagAt);
    // By chance, the logarithm of a count is off by one over its root.
    const double chance = 1 / std::sqrt(countFrom(*knee));
    return sagAt(*knee) > std::max(0.45, 4 * chance) ? std::optional(*knee) : std::nullopt;
}

/// Where a threshold or a mask leaves the walls out, the cells have no pass, and are as deep as a wall's edge is high.
std::vector<float> depthsOfPieces(std::span<const Link> passes, std::span<const float> heights) {
    auto parents = countingTo(heights.size());
    const Forest forest{parents.data()};
    for (const Link& pass : passes) {
        forest.join(pass.first, pass.second);
    }
    std::vector<float> depths(heights.size());
    for (Index basin = 1; basin < heights.size(); ++basin) {
        float& depth = depths[forest.rootOf(basin)];
        depth = std::max(depth, heights[basin] + 0.5F);
    }
    std::erase(depths, 0);
    return depths.size() > 1 ? depths : std::vector<float>();
}

} // namespace

double depthAboveNoise(std::span<const Link> passes, std::span<const float> heights) {
    auto depths = depthsOfPieces(passes, heights);
    std::ranges::transform(passes, std::back_inserter(depths), &Link::value);
    sortInParallel(depths);
    if (depths.empty() || depths.front() == depths.back()) {
        return 0;
    }
    const double depth = depthBetweenClasses(depths);
    const auto knee = kneeBeyond(depth, depths);
    return knee ? 1.2 * *knee : depth;
}

} // namespace voxloom::segment
