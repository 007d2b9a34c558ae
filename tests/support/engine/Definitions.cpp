#include "tests/support/engine/Definitions.h"

#include <queue>

namespace voxloom::test {
namespace {

constexpr std::size_t none = ~std::size_t{0};

/// Gives `label` to all that is connected with a voxel through those that `belongs` accepts.
template <class Belongs>
void spread(const Grid& grid, int connectivity, std::size_t start, std::uint32_t label, Labels& labels,
            const Belongs& belongs) {
    labels[start] = label;
    for (std::vector stack{start}; !stack.empty();) {
        const auto voxel = stack.back();
        stack.pop_back();
        for (const auto other : neighboursOf(grid, voxel, connectivity)) {
            if (labels[other] == 0 && belongs(other)) {
                labels[other] = label;
                stack.push_back(other);
            }
        }
    }
}

/// For each voxel, its distance from a voxel of its plateau that has a higher neighbour, and where it goes next.
struct Ways {
    std::vector<std::size_t> distance;
    std::vector<std::size_t> next;
};

Ways waysUp(const Volume& volume, int connectivity) {
    const auto count = volume.grid.voxelCount();
    Ways ways{std::vector(count, none), std::vector(count, none)};
    std::queue<std::size_t> edge;
    for (std::size_t voxel = 0; voxel < count; ++voxel) {
        auto best = voxel;
        for (const auto other : neighboursOf(volume.grid, voxel, connectivity)) {
            best = volume.at(other) > volume.at(best) ? other : best;
        }
        if (best != voxel) {
            ways.next[voxel] = best;
            ways.distance[voxel] = 0;
            edge.push(voxel);
        }
    }
    for (; !edge.empty(); edge.pop()) {
        const auto voxel = edge.front();
        for (const auto other : neighboursOf(volume.grid, voxel, connectivity)) {
            if (volume.at(other) != volume.at(voxel) || ways.distance[other] <= ways.distance[voxel]) {
                continue;
            }
            if (ways.distance[other] == none) {
                edge.push(other);
            }
            ways.distance[other] = ways.distance[voxel] + 1;
            ways.next[other] = std::min(ways.next[other], voxel);
        }
    }
    return ways;
}

} // namespace

std::vector<std::size_t> neighboursOf(const Grid& grid, std::size_t index, int connectivity) {
    std::vector<std::size_t> found;
    found.reserve(26);
    const glm::ivec3 voxel = grid.voxelAt(index);
    for (int place = 0; place < 27; ++place) {
        const glm::ivec3 step = glm::ivec3(place % 3, place / 3 % 3, place / 9) - 1;
        const int moved = std::abs(step.x) + std::abs(step.y) + std::abs(step.z);
        if (moved > 0 && std::array{6, 18, 26}.at(moved - 1) <= connectivity && grid.contains(voxel + step)) {
            found.push_back(grid.indexOf(voxel + step));
        }
    }
    return found;
}

Labels ascentLabels(const Volume& volume, int connectivity) {
    const auto next = waysUp(volume, connectivity).next;
    Labels labels(next.size());
    std::uint32_t count = 0;
    for (std::size_t voxel = 0; voxel < labels.size(); ++voxel) {
        if (next[voxel] == none && labels[voxel] == 0 && !std::isnan(volume.at(voxel))) {
            spread(volume.grid, connectivity, voxel, ++count, labels,
                   [&](std::size_t other) { return volume.at(other) == volume.at(voxel); });
        }
    }
    for (std::size_t voxel = 0; voxel < labels.size(); ++voxel) {
        auto end = voxel;
        while (labels[end] == 0 && next[end] != none) {
            end = next[end];
        }
        for (auto passed = voxel; passed != end; passed = next[passed]) {
            labels[passed] = labels[end];
        }
    }
    return labels;
}

Labels floodedLabels(const Volume& volume, Labels markers, int connectivity) {
    std::priority_queue<std::tuple<double, long, std::size_t>> waiting;
    long age = 0;
    for (std::size_t voxel = 0; voxel < markers.size(); ++voxel) {
        markers[voxel] = std::isnan(volume.at(voxel)) ? 0 : markers[voxel];
        if (markers[voxel] != 0) {
            waiting.emplace(volume.at(voxel), --age, voxel);
        }
    }
    while (!waiting.empty()) {
        const auto [level, born, voxel] = waiting.top();
        waiting.pop();
        for (const auto other : neighboursOf(volume.grid, voxel, connectivity)) {
            if (markers[other] == 0 && !std::isnan(volume.at(other))) {
                markers[other] = markers[voxel];
                waiting.emplace(std::min(level, volume.at(other)), --age, other);
            }
        }
    }
    return markers;
}

Volume withoutShallowMaxima(const Volume& volume, float depth, int connectivity) {
    auto result = Volume::zeros(volume.grid, 1, DataType::Float64);
    const auto values = result.stored<double>();
    std::priority_queue<std::pair<double, std::size_t>> waiting;
    for (std::size_t voxel = 0; voxel < values.size(); ++voxel) {
        values[voxel] = volume.at(voxel) - depth;
        if (!std::isnan(values[voxel])) {
            waiting.emplace(values[voxel], voxel);
        }
    }
    while (!waiting.empty()) {
        const auto [level, voxel] = waiting.top();
        waiting.pop();
        for (const auto other : neighboursOf(volume.grid, voxel, connectivity)) {
            if (const double raised = std::min(level, volume.at(other)); raised > values[other]) {
                values[other] = raised;
                waiting.emplace(raised, other);
            }
        }
    }
    return result;
}

std::size_t countPieces(const Grid& grid, const Labels& labels, int connectivity) {
    Labels pieces(labels.size());
    std::uint32_t count = 0;
    for (std::size_t voxel = 0; voxel < labels.size(); ++voxel) {
        if (labels[voxel] != 0 && pieces[voxel] == 0) {
            spread(grid, connectivity, voxel, ++count, pieces,
                   [&](std::size_t other) { return labels[other] == labels[voxel]; });
        }
    }
    return count;
}

} // namespace voxloom::test
