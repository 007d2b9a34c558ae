#include "core/data/Streamlines.h"

namespace voxloom {
namespace {

/// `rowsOf(line)` gives the first row of a line and the row after its last.
template <class Rows>
Attributes selectRows(const Attributes& attributes, std::span<const std::uint64_t> lines, const Rows& rowsOf) {
    Attributes result;
    for (const auto& [name, source] : attributes) {
        auto& target = result[name] = {source.type, source.components, {}};
        for (const auto line : lines) {
            const auto [begin, end] = rowsOf(line);
            target.bytes.insert(target.bytes.end(), source.bytes.data() + begin * source.rowBytes(),
                                source.bytes.data() + end * source.rowBytes());
        }
    }
    return result;
}

} // namespace

Streamlines Streamlines::subset(std::span<const std::uint64_t> lines) const {
    Streamlines result{.reference = reference};
    for (const auto number : lines) {
        const auto source = line(number);
        result.points.insert(result.points.end(), source.begin(), source.end());
        result.endLine();
    }
    result.perPoint =
        selectRows(perPoint, lines, [&](auto number) { return std::pair(offsets[number], offsets[number + 1]); });
    result.perLine = selectRows(perLine, lines, [](auto number) { return std::pair(number, number + 1); });
    for (const auto& [name, group] : groups) {
        LineGroup kept{.data = group.data};
        for (const auto member : group.lines) {
            if (const auto found = std::ranges::lower_bound(lines, member); found != lines.end() && *found == member) {
                kept.lines.push_back(found - lines.begin());
            }
        }
        if (!kept.lines.empty()) {
            result.groups[name] = std::move(kept);
        }
    }
    return result;
}

std::vector<float> Streamlines::weights() const {
    std::vector<float> values;
    const auto found = perLine.find("weights");
    for (std::size_t line = 0; found != perLine.end() && found->second.components == 1 && line < count(); ++line) {
        values.push_back(static_cast<float>(found->second.at(line)));
    }
    return values;
}

void Streamlines::setWeights(std::span<const float> values) {
    const auto bytes = std::as_bytes(values);
    perLine["weights"] = {.bytes = {bytes.begin(), bytes.end()}};
}

void Streamlines::setClusters(std::span<const std::uint32_t> clusters) {
    const auto bytes = std::as_bytes(clusters);
    perLine["cluster"] = {DataType::UInt32, 1, {bytes.begin(), bytes.end()}};
    std::erase_if(groups, [](const auto& group) { return group.first.starts_with("cluster_"); });
    for (std::size_t line = 0; line < clusters.size(); ++line) {
        if (clusters[line] <= 100) {
            groups["cluster_" + std::to_string(1000 + clusters[line]).substr(1)].lines.push_back(line);
        }
    }
}

Grid Streamlines::grid() const {
    if (reference) {
        return *reference;
    }
    glm::vec3 low = points.empty() ? glm::vec3(0) : points.front();
    glm::vec3 high = low;
    for (const auto& point : points) {
        low = glm::min(low, point);
        high = glm::max(high, point);
    }
    Grid result{.shape = glm::min(glm::ceil(high) - glm::floor(low) + 3.0F, 32767.0F)};
    result.voxelToWorld[3] = glm::dvec4(glm::floor(low) - 1.0F, 1);
    return result;
}

double lengthOf(std::span<const glm::vec3> line) {
    double length = 0;
    for (std::size_t point = 1; point < line.size(); ++point) {
        length += glm::distance(line[point - 1], line[point]);
    }
    return length;
}

void placeAlong(std::span<const glm::vec3> line, double start, double spacing, std::span<glm::vec3> points) {
    std::ranges::fill(points, glm::vec3(std::numeric_limits<float>::quiet_NaN()));
    double passed = 0;
    std::size_t next = 0;
    const auto wayOfNext = [&] { return start + static_cast<double>(next) * spacing - passed; };
    for (std::size_t point = 1; point < line.size(); ++point) {
        const double length = glm::distance(line[point - 1], line[point]);
        for (; next < points.size() && wayOfNext() < length; ++next) {
            if (passed > 0 || wayOfNext() >= 0) {
                points[next] = glm::mix(line[point - 1], line[point], static_cast<float>(wayOfNext() / length));
            }
        }
        passed += length;
    }
}

void spreadEvenly(std::span<const glm::vec3> line, std::span<glm::vec3> points) {
    placeAlong(line, 0, lengthOf(line) / static_cast<double>(points.size() - 1), points);
    std::ranges::replace_if(
        points, [](glm::vec3 point) { return std::isnan(point.x); }, line.empty() ? glm::vec3(0) : line.back());
}

double meanLengthOf(const Streamlines& lines) {
    double total = 0;
    for (std::size_t number = 0; number < lines.count(); ++number) {
        total += lengthOf(lines.line(number));
    }
    return lines.count() == 0 ? 0 : total / static_cast<double>(lines.count());
}

} // namespace voxloom
