#include "core/data/Bundles.h"

#include "core/base/Text.h"
#include "core/compute/Device.h"
#include "core/compute/Parallel.h"
#include "core/compute/VoxelWalk.h"
#include "core/io/text/NumberTable.h"

#include <atomic>
#include <limits>
#include <mutex>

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

template <std::size_t Count>
std::array<glm::vec3, Count> evenPoints(Line line) {
    std::array<glm::vec3, Count> points{};
    points.fill(line.back());
    const double spacing = lengthOf(line) / (Count - 1);
    double passed = 0;
    std::size_t next = 0;
    for (std::size_t point = 1; point < line.size(); ++point) {
        const double length = glm::distance(line[point - 1], line[point]);
        for (; next < Count && static_cast<double>(next) * spacing < passed + length; ++next) {
            points.at(next) = glm::mix(line[point - 1], line[point],
                                       static_cast<float>((static_cast<double>(next) * spacing - passed) / length));
        }
        passed += length;
    }
    return points;
}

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
        auto points = evenPoints<samples>(lines.line(line));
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
        if (const float value = valueOf(low + glm::vec3(corner & 1, corner >> 1 & 1, corner >> 2)); isFinite(value)) {
            around.add(value, cornerWeight(voxel - low, corner));
        }
    }
    return around.spread().mean;
}

/// By the trapezoid rule, in steps of at most `longestStep`, as a compressed line has few points.
void integrate(const ImageView& map, Line line, float longestStep, Moments& moments) {
    float lastStep = 0;
    for (std::size_t point = 0; point < line.size(); ++point) {
        const glm::vec3 next = line[std::min(point + 1, line.size() - 1)];
        const float length = glm::distance(line[point], next);
        const int steps = length > longestStep ? static_cast<int>(std::min(std::ceil(length / longestStep), 1e4F)) : 1;
        for (int step = 0; step < steps; ++step) {
            const float thisStep = length / static_cast<float>(steps);
            if (const auto value =
                    valueAt(map, glm::mix(line[point], next, static_cast<float>(step) / static_cast<float>(steps)))) {
                moments.add(*value, lastStep + thisStep);
            }
            lastStep = thisStep;
        }
    }
}

std::vector<glm::dvec3> meanNodesOf(const Streamlines& lines, const std::vector<bool>& reversed) {
    std::vector<glm::dvec3> sums(Profile::nodes);
    double count = 0;
    for (std::size_t line = 0; line < lines.count(); ++line) {
        if (!lines.line(line).empty()) {
            const auto nodes = evenPoints<Profile::nodes>(lines.line(line));
            for (int node = 0; node < Profile::nodes; ++node) {
                sums[reversed[line] ? Profile::nodes - 1 - node : node] += nodes.at(node);
            }
            ++count;
        }
    }
    std::ranges::for_each(sums, [&](glm::dvec3& sum) { sum /= count; });
    return sums;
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

Profile profileOf(const Streamlines& lines, const std::vector<bool>& reversed, const NamedMap& map) {
    const auto image = makeHostDevice()->makeImage(*map.volume);
    const ImageView view = image->view();
    const auto voxelSize = static_cast<float>(map.volume->grid.smallestSpacing());
    // The last holds the whole length.
    using Sums = std::array<Moments, Profile::nodes + 1>;
    Sums total{};
    std::mutex mutex;
    parallelFor(lines.count(), [&](std::size_t begin, std::size_t end) {
        Sums sums{};
        for (auto number = begin; number < end; ++number) {
            const Line line = lines.line(number);
            if (line.empty()) {
                continue;
            }
            const auto nodes = evenPoints<Profile::nodes>(line);
            for (int node = 0; node < Profile::nodes; ++node) {
                if (const auto value = valueAt(view, nodes.at(node))) {
                    sums.at(reversed[number] ? Profile::nodes - 1 - node : node).add(*value);
                }
            }
            integrate(view, line, voxelSize, sums.back());
        }
        const std::scoped_lock lock(mutex);
        for (std::size_t node = 0; node < sums.size(); ++node) {
            total.at(node).add(sums.at(node));
        }
    });
    Profile profile{map.name, total.back().spread().mean, std::vector<Spread>(Profile::nodes)};
    std::transform(total.begin(), total.end() - 1, profile.along.begin(), std::mem_fn(&Moments::spread));
    return profile;
}

std::string cell(double value) {
    return std::isfinite(value) ? numberText(value, 7) : "";
}

} // namespace

Volume trackDensity(const Streamlines& lines, const Grid& grid) {
    auto density = Volume::zeros(grid, 1, DataType::UInt32);
    const auto counts = density.stored<std::uint32_t>();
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
                std::atomic_ref(counts[voxel]).fetch_add(1, std::memory_order_relaxed);
            }
        }
    });
    return density;
}

BundleStatistics measureBundle(std::string name, const Streamlines& lines, const Grid& grid,
                               std::span<const NamedMap> maps) {
    BundleStatistics result{.name = std::move(name), .count = lines.count()};
    Moments lengths;
    result.shortest = result.longest = std::numeric_limits<double>::quiet_NaN();
    for (std::size_t line = 0; line < lines.count(); ++line) {
        const double length = lengthOf(lines.line(line));
        lengths.add(length);
        result.shortest = std::fmin(result.shortest, length);
        result.longest = std::fmax(result.longest, length);
    }
    result.length = lengths.spread();
    const auto visited =
        std::ranges::count_if(trackDensity(lines, grid).frame(), [](float count) { return count > 0; });
    const glm::dmat3 voxel(grid.voxelToWorld);
    result.volume = static_cast<double>(visited) * std::abs(glm::dot(voxel[0], glm::cross(voxel[1], voxel[2])));
    const auto reversed = reversedLines(lines);
    if (!maps.empty()) {
        result.nodes = meanNodesOf(lines, reversed);
        const glm::dvec3 span = result.nodes.back() - result.nodes.front();
        result.ends = {nameOfEnd(-span), nameOfEnd(span)};
    }
    for (const auto& map : maps) {
        result.profiles.push_back(profileOf(lines, reversed, map));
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
    for (const auto& bundle : bundles) {
        text += "\n" +
                join({io::csvText(bundle.name), std::to_string(bundle.count), cell(bundle.length.mean),
                      cell(bundle.length.deviation), cell(bundle.shortest), cell(bundle.longest), cell(bundle.volume)},
                     ",");
        for (const auto& map : maps) {
            const auto found = std::ranges::find(bundle.profiles, map, &Profile::map);
            text += "," + (found != bundle.profiles.end() ? cell(found->mean) : "");
        }
    }
    return text + "\n";
}

std::string profilesCsv(std::span<const BundleStatistics> bundles) {
    std::string text = "bundle,map,node,mean,sd,from,to,x,y,z\n";
    for (const auto& bundle : bundles) {
        for (const auto& profile : bundle.profiles) {
            for (std::size_t node = 0; node < profile.along.size(); ++node) {
                text += join({io::csvText(bundle.name), io::csvText(profile.map), std::to_string(node),
                              cell(profile.along[node].mean), cell(profile.along[node].deviation), bundle.ends[0],
                              bundle.ends[1], cell(bundle.nodes[node].x), cell(bundle.nodes[node].y),
                              cell(bundle.nodes[node].z)},
                             ",") +
                        "\n";
            }
        }
    }
    return text;
}

} // namespace voxloom
