#include "core/trace/linking/LinkingCells.h"

#include "core/compute/Forest.h"
#include "core/compute/HostRunner.h"

#include <utility>

namespace voxloom::trace {
namespace {

constexpr int noPiece = -1;
constexpr int severalPieces = -2;

std::vector<int> pieceNumbersOf(const Network& network) {
    auto parents = countingTo(network.nodes.size());
    const Forest forest{parents.data()};
    HostRunner::each(parents.size(), [&](std::uint32_t node) {
        for (const int other : network.nodes[node].neighbours) {
            forest.join(node, other);
        }
    });
    std::vector<int> numbers(parents.size());
    HostRunner::each(numbers.size(),
                     [&](std::uint32_t node) { numbers[node] = static_cast<int>(forest.rootOf(node)); });
    return numbers;
}

/// For each cell, the piece that lies in it or beside it.
std::vector<int> piecesNear(const Network& network, const Field& field, const Grid& cells) {
    const auto pieces = pieceNumbersOf(network);
    std::vector<int> near(cells.voxelCount(), noPiece);
    std::pair last(glm::ivec3(-1), noPiece);
    const auto mark = [&](glm::dvec3 place, int piece) {
        if (const std::pair next(field.voxelNearest(place) / cellSide, piece); std::exchange(last, next) != next) {
            forCellsAround(next.first, cells.shape, [&](std::size_t number) {
                near[number] = near[number] == noPiece || near[number] == piece ? piece : severalPieces;
            });
        }
    };
    for (std::size_t number = 0; number < pieces.size(); ++number) {
        const Node& node = network.nodes[number];
        mark(node.position, pieces[number]);
        for (int way = 0; way < 27 && node.radius > cellSide / 2.0; ++way) {
            const glm::dvec3 ray(neighbourStep(way));
            mark(node.position + node.radius * ray / std::max(glm::length(ray), 1.0), pieces[number]);
        }
    }
    return near;
}

CellLevel levelOf(glm::ivec3 cell, const Field& field, const ImageStatistics& statistics, float floor) {
    const bool dark = field.gain < 0;
    const float gain = std::abs(field.gain);
    const auto [background, noise, peak] = statistics.around(cell, dark);
    // 3.5 standard deviations of what smoothing leaves of white noise.
    const float ofNoise = 3.5F * (field.smoothsSlices() ? 0.23F : 0.375F) * std::max(noise, statistics.noise()) * gain;
    // Texture and shot noise reach higher than that. Among bright tubes, the peaks around are no measure of them.
    const float ofPeaks = std::min(1.2F * peak * gain, std::max(1.2F * statistics.peak(dark) * gain, 0.25F));
    return {static_cast<std::uint32_t>(offsetOf(cell, cellsOf(field.shape))),
            (background - field.background) * field.gain, std::max({ofNoise, field.isFlat() ? 0 : ofPeaks, floor})};
}

} // namespace

std::vector<int> nodesNear(const Network& network, std::size_t count, std::span<const CellLevel> cells,
                           const Field& field) {
    const int first = voxelInCell(field.shape, cells.front().number, 0).z;
    const int last = voxelInCell(field.shape, cells.back().number, 0).z + cellSide - 1;
    std::vector<int> near(count);
    HostRunner::each(count, [&](std::uint32_t number) {
        const Node& node = network.nodes[number];
        const int slice = field.voxelNearest(node.position).z;
        const bool isNear = std::max(first - slice, slice - last) <= 2 * node.radius / field.sides.z + cellSide;
        near[number] = isNear ? static_cast<int>(number) : -1;
    });
    std::erase(near, -1);
    return near;
}

std::vector<CellLevel> levelsOf(std::span<const std::uint32_t> numbers, const Field& field,
                                const ImageStatistics& statistics, float floor) {
    const Grid cells{cellsOf(field.shape)};
    std::vector<CellLevel> levels(numbers.size());
    HostRunner::each(levels.size(), [&](std::uint32_t place) {
        levels[place] = levelOf(cells.voxelAt(numbers[place]), field, statistics, floor);
    });
    return levels;
}

std::vector<CellLevel> cellsToLink(const Network& network, std::span<const glm::ivec3> untracedPeaks,
                                   const Field& field, const ImageStatistics& statistics, float floor) {
    const Grid cells{cellsOf(field.shape)};
    const auto near = piecesNear(network, field, cells);
    // A line in a single slice can be followed where no pixel of it stands out.
    std::vector<bool> isWanted(cells.voxelCount(), field.isFlat());
    const auto want = [&](glm::ivec3 cell) {
        forCellsAround(cell, cells.shape, [&](std::size_t number) { isWanted[number] = true; });
    };
    for (const auto peak : untracedPeaks) {
        want(peak / cellSide);
    }
    for (const Node& node : network.nodes) {
        if (node.neighbours.size() < 2) {
            const glm::ivec3 own = field.voxelNearest(node.position) / cellSide;
            bool isBesideWanted = false;
            forCellsAround(own, cells.shape, [&](std::size_t number) {
                isBesideWanted = isBesideWanted || isWanted[number];
                if (near[number] == severalPieces) {
                    want(cells.voxelAt(number));
                }
            });
            isWanted[cells.indexOf(own)] = isWanted[cells.indexOf(own)] || isBesideWanted;
        }
    }
    // Only those that adjoin a tube, through others, can be reached.
    std::vector<std::uint32_t> wanted;
    const auto take = [&](std::size_t number) {
        if (isWanted[number]) {
            isWanted[number] = false;
            wanted.push_back(static_cast<std::uint32_t>(number));
        }
    };
    for (const Node& node : network.nodes) {
        take(cells.indexOf(field.voxelNearest(node.position) / cellSide));
    }
    for (std::size_t next = 0; next < wanted.size();) {
        forCellsAround(cells.voxelAt(wanted[next++]), cells.shape, take);
    }
    std::ranges::sort(wanted);
    return levelsOf(wanted, field, statistics, floor);
}

std::deque<std::vector<CellLevel>> inBatches(std::span<const CellLevel> cells, std::size_t most) {
    std::deque<std::vector<CellLevel>> batches;
    for (std::size_t end = 0; end < cells.size();) {
        const std::size_t first = end == 0 ? 0 : end - most / 8;
        end = std::min(first + most, cells.size());
        const auto batch = cells.subspan(first, end - first);
        batches.emplace_back(batch.begin(), batch.end());
    }
    return batches;
}

} // namespace voxloom::trace
