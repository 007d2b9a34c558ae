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

double meanLengthOf(const Streamlines& lines) {
    double total = 0;
    for (std::size_t number = 0; number < lines.count(); ++number) {
        total += lengthOf(lines.line(number));
    }
    return lines.count() == 0 ? 0 : total / static_cast<double>(lines.count());
}

} // namespace voxloom
