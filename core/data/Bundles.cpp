#include "core/data/Bundles.h"

#include "core/base/Text.h"
#include "core/compute/Atomic.h"
#include "core/compute/Device.h"
#include "core/compute/Parallel.h"
#include "core/compute/VoxelWalk.h"
#include "core/io/text/NumberTable.h"

#include <limits>
#include <numeric>

namespace voxloom {
namespace {

using Line = std::span<const glm::vec3>;

class Moments {
public:
    void add(double value, double weight = 1) {
        weight_ += weight;
        sum_ += weight * value;
        squares_ += weight * value * value;
    }
    void add(const Moments& other) {
        weight_ += other.weight_;
        sum_ += other.sum_;
        squares_ += other.squares_;
    }
    /// Not numbers if nothing was added.
    [[nodiscard]] Spread spread() const {
        const double mean = weight_ > 0 ? sum_ / weight_ : std::numeric_limits<double>::quiet_NaN();
        return {mean, weight_ > 0 ? std::sqrt(std::max(squares_ / weight_ - mean * mean, 0.0)) : mean};
    }

private:
    double weight_ = 0;
    double sum_ = 0;
    double squares_ = 0;
};

/// Whether each line runs against the bundle's mean line.
std::vector<bool> reversedLines(const Streamlines& lines) {
    constexpr std::size_t samples = 8;
    std::array<glm::dvec3, samples> sum{};
    std::vector<bool> reversed(lines.count());
    double added = 0;
    for (std::size_t line = 0; line < lines.count(); ++line) {
        if (lines.line(line).empty()) {
            continue;
        }
        std::array<glm::vec3, samples> points{};
        spreadEvenly(lines.line(line), points);
        double preference = 0;
        for (std::size_t sample = 0; sample < samples && added > 0; ++sample) {
            const auto mean = sum.at(sample) / added;
            preference += glm::distance(mean, glm::dvec3(points.at(sample))) -
                          glm::distance(mean, glm::dvec3(points.at(samples - 1 - sample)));
        }
        reversed[line] = preference > 0;
        for (std::size_t sample = 0; sample < samples; ++sample) {
            sum.at(sample) += points.at(reversed[line] ? samples - 1 - sample : sample);
        }
        ++added;
    }
    const auto span = sum.back() - sum.front();
    if (std::max({span.x, span.y, span.z}) < -std::min({span.x, span.y, span.z})) {
        reversed.flip();
    }
    return reversed;
}

/// Interpolated between the voxels that are finite. Nothing outside the map, or where the nearest voxel is not finite.
std::optional<double> valueAt(const ImageView& map, glm::vec3 point) {
    const glm::vec3 voxel = map.worldToVoxel * glm::vec4(point, 1);
    const auto valueOf = [&](glm::vec3 near) {
        return map.value(glm::clamp(glm::ivec3(near), glm::ivec3(0), map.shape - 1));
    };
    if (!withinVoxels(voxel, map.shape) || !isFinite(valueOf(voxel + 0.5F))) {
        return std::nullopt;
    }
    const glm::vec3 low = glm::floor(voxel);
    Moments around;
    for (int corner = 0; corner < 8; ++corner) {
        if (const float value = valueOf(low + glm::vec3(cornerOffset(corner))); isFinite(value)) {
            around.add(value, cornerWeight(voxel - low, corner));
        }
    }
    return around.spread().mean;
}

/// By the trapezoid rule, in steps of at most `longestStep`, as a compressed line has few points.
void integrate(const ImageView& map, Line line, float longestStep, double weight, Moments& moments) {
    float lastStep = 0;
    for (std::size_t point = 0; point < line.size(); ++point) {
        const glm::vec3 next = line[std::min(point + 1, line.size() - 1)];
        const float length = glm::distance(line[point], next);
        const int steps = length > longestStep ? static_cast<int>(std::min(std::ceil(length / longestStep), 1e4F)) : 1;
        for (int step = 0; step < steps; ++step) {
            const float thisStep = length / static_cast<float>(steps);
            if (const auto value =
                    valueAt(map, glm::mix(line[point], next, static_cast<float>(step) / static_cast<float>(steps)))) {
                moments.add(*value, weight * (lastStep + thisStep));
            }
            lastStep = thisStep;
        }
    }
}

/// Lines with their weights and their directions.
struct TurnedLines {
    const Streamlines* lines;
    std::vector<float> weights;
    std::vector<bool> reversed;

    [[nodiscard]] double weightOf(std::size_t line) const { return weights.empty() ? 1 : weights[line]; }

    /// NaN where the line does not reach.
    [[nodiscard]] std::array<glm::vec3, Profile::nodes> nodesOf(std::size_t line) const {
        std::array<glm::vec3, Profile::nodes> nodes{};
        if (lines->anchors.empty() && !lines->line(line).empty()) {
            spreadEvenly(lines->line(line), nodes);
        } else {
            const int before = reversed[line] ? Profile::nodes - 1 - Profile::anchorNode : Profile::anchorNode;
            placeAlong(lines->line(line),
                       lines->anchors.empty() ? 0 : lines->anchors[line] - before * lines->nodeSpacing,
                       lines->nodeSpacing, nodes);
        }
        if (reversed[line]) {
            std::ranges::reverse(nodes);
        }
        return nodes;
    }
};

std::vector<glm::dvec3> meanNodesOf(const TurnedLines& turned) {
    std::vector<glm::dvec4> sums(Profile::nodes);
    for (std::size_t line = 0; line < turned.lines->count(); ++line) {
        std::ranges::transform(turned.nodesOf(line), sums, sums.begin(), [&](glm::vec3 node, glm::dvec4 sum) {
            return std::isnan(node.x) ? sum : sum + turned.weightOf(line) * glm::dvec4(node, 1);
        });
    }
    std::vector<glm::dvec3> means(Profile::nodes);
    std::ranges::transform(sums, means.begin(), [](glm::dvec4 sum) { return glm::dvec3(sum) / sum.w; });
    return means;
}

/// By each axis along which it lies at least half as far from the other end as along any.
std::string nameOfEnd(glm::dvec3 fromOther) {
    constexpr std::array words{"left", "right", "posterior", "anterior", "inferior", "superior"};
    const glm::dvec3 apart = glm::abs(fromOther);
    std::vector<std::string> name;
    for (int axis = 0; axis < 3; ++axis) {
        if (apart[axis] > std::max({apart.x, apart.y, apart.z}) / 2) {
            name.emplace_back(words.at(2 * axis + (fromOther[axis] > 0 ? 1 : 0)));
        }
    }
    return join(name, " ");
}

Profile profileOf(const TurnedLines& turned, const NamedMap& map) {
    const Streamlines& lines = *turned.lines;
    const auto image = makeHostDevice()->makeImage(*map.volume);
    const ImageView view = image->view();
    const auto voxelSize = static_cast<float>(map.volume->grid.smallestSpacing());
    // The last holds the whole length.
    using Sums = std::array<Moments, Profile::nodes + 1>;
    // In parts of a fixed size, so that the order of the threads does not show.
    constexpr std::size_t linesInPart = 1024;
    std::vector<Sums> parts(lines.count() / linesInPart + 1);
    parallelFor(parts.size(), [&](std::size_t begin, std::size_t end) {
        for (auto number = begin * linesInPart; number < std::min<std::size_t>(end * linesInPart, lines.count());
             ++number) {
            Sums& sums = parts[number / linesInPart];
            const auto nodes = turned.nodesOf(number);
            for (int node = 0; node < Profile::nodes; ++node) {
                if (const auto value = valueAt(view, nodes.at(node))) {
                    sums.at(node).add(*value, turned.weightOf(number));
                }
            }
            integrate(view, lines.line(number), voxelSize, turned.weightOf(number), sums.back());
        }
    });
    Sums total{};
    for (const Sums& sums : parts) {
        for (std::size_t node = 0; node < sums.size(); ++node) {
            total.at(node).add(sums.at(node));
        }
    }
    Profile profile{map.name, total.back().spread().mean, std::vector<Spread>(Profile::nodes)};
    std::transform(total.begin(), total.end() - 1, profile.along.begin(), std::mem_fn(&Moments::spread));
    return profile;
}

std::string cell(double value) {
    return std::isfinite(value) ? numberText(value, 7) : "";
}

} // namespace

Volume trackDensity(const Streamlines& lines, const Grid& grid) {
    const auto weights = lines.weights();
    // Doubles add floats without rounding, so the order of the threads does not show.
    auto density = Volume::zeros(grid, 1, weights.empty() ? DataType::UInt32 : DataType::Float64);
    const auto toVoxel = grid.worldToVoxel();
    parallelFor(lines.count(), [&](std::size_t begin, std::size_t end) {
        std::vector<std::size_t> voxels;
        for (auto number = begin; number < end; ++number) {
            const Line line = lines.line(number);
            voxels.clear();
            for (std::size_t point = 0; point < line.size(); ++point) {
                anyVoxelAlong<double>(toVoxel * glm::dvec4(line[point], 1),
                                      toVoxel * glm::dvec4(line[std::min(point + 1, line.size() - 1)], 1), grid.shape,
                                      [&](glm::ivec3 voxel) {
                                          voxels.push_back(grid.indexOf(voxel));
                                          return false;
                                      });
            }
            std::ranges::sort(voxels);
            for (const auto voxel : std::span(voxels.begin(), std::ranges::unique(voxels).begin())) {
                if (weights.empty()) {
                    shared::add(density.stored<std::uint32_t>()[voxel], 1U);
                } else {
                    shared::add<double>(density.stored<double>()[voxel], weights[number]);
                }
            }
        }
    });
    if (weights.empty()) {
        return density;
    }
    auto floats = Volume::zeros(grid);
    std::ranges::copy(density.frame(), floats.stored<float>().begin());
    return floats;
}

BundleStatistics measureBundle(std::string name, const Streamlines& lines, const Grid& grid,
                               std::span<const NamedMap> maps) {
    BundleStatistics result{.name = std::move(name), .count = lines.count(), .nodeSpacing = lines.nodeSpacing};
    const TurnedLines turned{&lines, lines.weights(), reversedLines(lines)};
    if (!turned.weights.empty()) {
        result.weight = std::accumulate(turned.weights.begin(), turned.weights.end(), 0.0);
    }
    Moments lengths;
    result.shortest = result.longest = std::numeric_limits<double>::quiet_NaN();
    for (std::size_t line = 0; line < lines.count(); ++line) {
        const double length = lengthOf(lines.line(line));
        lengths.add(length, turned.weightOf(line));
        result.shortest = std::fmin(result.shortest, length);
        result.longest = std::fmax(result.longest, length);
    }
    result.length = lengths.spread();
    const auto visited =
        std::ranges::count_if(trackDensity(lines, grid).frame(), [](float count) { return count > 0; });
    const glm::dmat3 voxel(grid.voxelToWorld);
    result.volume = static_cast<double>(visited) * std::abs(glm::dot(voxel[0], glm::cross(voxel[1], voxel[2])));
    if (!maps.empty()) {
        result.nodes = meanNodesOf(turned);
        auto reached = result.nodes;
        std::erase_if(reached, [](glm::dvec3 node) { return std::isnan(node.x); });
        const glm::dvec3 span = reached.empty() ? glm::dvec3(0) : reached.back() - reached.front();
        result.ends = {nameOfEnd(-span), nameOfEnd(span)};
    }
    for (const auto& map : maps) {
        result.profiles.push_back(profileOf(turned, map));
    }
    return result;
}

std::string statisticsCsv(std::span<const BundleStatistics> bundles) {
    std::vector<std::string> maps;
    std::string text = "bundle,count,mean_length,sd_length,min_length,max_length,volume";
    for (const auto& bundle : bundles) {
        for (const auto& profile : bundle.profiles) {
            if (std::ranges::count(maps, profile.map) == 0) {
                maps.push_back(profile.map);
                text += "," + io::csvText("mean_" + profile.map);
            }
        }
    }
    const bool hasWeights = std::ranges::any_of(bundles, [](const auto& bundle) { return bundle.weight.has_value(); });
    text += hasWeights ? ",weight" : "";
    for (const auto& bundle : bundles) {
        text += "\n" +
                join({io::csvText(bundle.name), std::to_string(bundle.count), cell(bundle.length.mean),
                      cell(bundle.length.deviation), cell(bundle.shortest), cell(bundle.longest), cell(bundle.volume)},
                     ",");
        for (const auto& map : maps) {
            const auto found = std::ranges::find(bundle.profiles, map, &Profile::map);
            text += "," + (found != bundle.profiles.end() ? cell(found->mean) : "");
        }
        text += hasWeights ? "," + (bundle.weight ? cell(*bundle.weight) : "") : "";
    }
    return text + "\n";
}

std::string profilesCsv(std::span<const BundleStatistics> bundles) {
    const bool isAnchored = std::ranges::any_of(bundles, [](const auto& bundle) { return bundle.nodeSpacing > 0; });
    std::string text = std::string("bundle,map,node,mean,sd,from,to,x,y,z") + (isAnchored ? ",distance\n" : "\n");
    for (const auto& bundle : bundles) {
        for (const auto& profile : bundle.profiles) {
            for (std::size_t node = 0; node < profile.along.size(); ++node) {
                text += join({io::csvText(bundle.name), io::csvText(profile.map), std::to_string(node),
                              cell(profile.along[node].mean), cell(profile.along[node].deviation), bundle.ends[0],
                              bundle.ends[1], cell(bundle.nodes[node].x), cell(bundle.nodes[node].y),
                              cell(bundle.nodes[node].z)},
                             ",");
                const double distance = (static_cast<double>(node) - Profile::anchorNode) * bundle.nodeSpacing;
                text += (isAnchored ? "," + (bundle.nodeSpacing > 0 ? cell(distance) : "") : "") + "\n";
            }
        }
    }
    return text;
}

} // namespace voxloom
