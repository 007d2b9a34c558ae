#include "core/track/Bundles.h"

#include "core/base/Device.h"
#include "core/base/Parallel.h"
#include "core/base/Text.h"
#include "core/io/NumberTable.h"

#include <atomic>
#include <limits>
#include <mutex>

namespace voxloom::track {
namespace {

using Line = std::span<const glm::vec3>;

/// Appends the voxels that a segment passes through, given in voxel coordinates (Amanatides and Woo, 1987).
void walkVoxels(glm::dvec3 from, glm::dvec3 to, const Grid& grid, std::vector<std::size_t>& voxels) {
    const glm::dvec3 delta = to - from;
    double enter = 0;
    double leave = 1;
    for (int axis = 0; axis < 3; ++axis) {
        if (delta[axis] != 0) {
            const double low = (-1 - from[axis]) / delta[axis];
            const double high = (grid.shape[axis] - from[axis]) / delta[axis];
            enter = std::max(enter, std::min(low, high));
            leave = std::min(leave, std::max(low, high));
        }
    }
    glm::ivec3 voxel = glm::floor(glm::clamp(from + enter * delta, glm::dvec3(-1), glm::dvec3(grid.shape)) + 0.5);
    for (double time = enter; time <= leave;) {
        if (grid.contains(voxel)) {
            voxels.push_back(grid.indexOf(voxel));
        }
        time = 2;
        int nextAxis = 0;
        for (int axis = 0; axis < 3; ++axis) {
            if (const double crossing = (voxel[axis] + std::copysign(0.5, delta[axis]) - from[axis]) / delta[axis];
                delta[axis] != 0 && crossing < time) {
                time = crossing;
                nextAxis = axis;
            }
        }
        voxel[nextAxis] += delta[nextAxis] > 0 ? 1 : -1;
    }
}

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

Profile profileOf(const Streamlines& lines, const std::vector<bool>& reversed, const NamedMap& map) {
    const auto image = makeHostDevice()->makeImage(*map.volume);
    const ImageView view = image->view();
    const auto sample = [&](glm::vec3 point, double weight, Moments& moments) {
        if (withinVoxels(view.worldToVoxel * glm::vec4(point, 1), view.shape)) {
            moments.add(view.linear(point), weight);
        }
    };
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
                sample(nodes.at(node), 1, sums.at(reversed[number] ? Profile::nodes - 1 - node : node));
            }
            for (std::size_t point = 0; point < line.size(); ++point) {
                const float around = glm::distance(line[point], line[std::max<std::size_t>(point, 1) - 1]) +
                                     glm::distance(line[point], line[std::min(point + 1, line.size() - 1)]);
                sample(line[point], around, sums.back());
            }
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
                walkVoxels(toVoxel * glm::dvec4(line[point], 1),
                           toVoxel * glm::dvec4(line[std::min(point + 1, line.size() - 1)], 1), grid, voxels);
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
    std::string text = "bundle,map,node,mean,sd\n";
    for (const auto& bundle : bundles) {
        for (const auto& profile : bundle.profiles) {
            for (std::size_t node = 0; node < profile.along.size(); ++node) {
                text += join({io::csvText(bundle.name), io::csvText(profile.map), std::to_string(node),
                              cell(profile.along[node].mean), cell(profile.along[node].deviation)},
                             ",") +
                        "\n";
            }
        }
    }
    return text;
}

} // namespace voxloom::track
