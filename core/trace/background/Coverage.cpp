#include "core/trace/background/Coverage.h"

#include "core/trace/ImageStatistics.h"

namespace voxloom::trace {
namespace {

bool isFull(glm::ivec3 shape, std::span<const Cell> cells, std::size_t number) {
    const glm::ivec3 first = voxelInCell(shape, static_cast<std::uint32_t>(number), 0);
    return cells[number].count == Grid{glm::min(shape - first, cellSide)}.voxelCount();
}

/// Away from the edge of the cells that have values, where the wall of a thick tube may lie.
bool hasDetailWithin(glm::ivec3 shape, std::span<const Cell> cells) {
    const Grid grid{cellsOf(shape)};
    std::vector<float> ranges;
    for (std::size_t number = 0; number < cells.size(); ++number) {
        bool isInner = true;
        forCellsAround(grid.voxelAt(number), grid.shape,
                       [&](std::size_t other) { isInner = isInner && isFull(shape, cells, other); });
        if (isInner) {
            ranges.push_back(cells[number].greatest - cells[number].least);
        }
    }
    return !ranges.empty() && std::ranges::max(ranges) > 2 * quantileOf(ranges, 0.5);
}

/// The value of a corner that is all one, and below all else.
std::optional<float> floorOfCorners(const Grid& grid, std::span<const Cell> cells) {
    const float least = std::ranges::min(cells, {}, &Cell::least).least;
    for (int corner = 0; corner < 8; ++corner) {
        const Cell& cell = cells[grid.indexOf(glm::ivec3(corner % 2, corner / 2 % 2, corner / 4) * (grid.shape - 1))];
        if (cell.greatest == cell.least && (cell.least == least || cell.least == 0)) {
            return cell.least;
        }
    }
    return std::nullopt;
}

bool hasSheetOfZeros(const Grid& grid, std::span<const Cell> cells) {
    for (int axis = 0; axis < 3; ++axis) {
        std::vector<int> layers(grid.shape[axis]);
        for (std::size_t number = 0; number < cells.size(); ++number) {
            layers[grid.voxelAt(number)[axis]] += cells[number].hasZero ? 1 : 0;
        }
        const glm::ivec2 across(grid.shape[(axis + 1) % 3], grid.shape[(axis + 2) % 3]);
        // Across a narrower layer, they may be the core of a dark tube.
        const bool hasSheet = std::min(across.x, across.y) > 2 && std::ranges::max(layers) > 0.9 * across.x * across.y;
        if (hasSheet || std::max(layers.front(), layers.back()) > 0.4 * across.x * across.y) {
            return true;
        }
    }
    return false;
}

} // namespace

bool isSpecimen(glm::ivec3 shape, std::span<const Cell> cells) {
    double voxels = 0;
    double cut = 0;
    for (std::size_t number = 0; number < cells.size(); ++number) {
        voxels += cells[number].count;
        cut += cells[number].count > 0 && !isFull(shape, cells, number) ? 1 : 0;
    }
    // No tube fills more of a box.
    if (voxels > std::numbers::pi / 4 * static_cast<double>(Grid{shape}.voxelCount())) {
        return true;
    }
    // The radius of a tube with this volume and surface; a plane cuts 43 square voxels from a cell, on average.
    const bool isThin = shape.z <= cellSide;
    const double radius = isThin ? voxels / shape.z / (6.3 * cut) : 2 * voxels / (43 * cut);
    const double length = voxels / (isThin ? 2 * radius * shape.z : std::numbers::pi * radius * radius);
    return length < 10 * radius && hasDetailWithin(shape, cells);
}

std::optional<Padding> likelyPaddingIn(glm::ivec3 shape, std::span<const Cell> cells) {
    const Grid grid{cellsOf(shape)};
    const auto ofCorners = floorOfCorners(grid, cells);
    const float floor = ofCorners.value_or(0);
    const auto hasZero = [](const Cell& cell) { return cell.hasZero != 0; };
    const auto isRaised = [&](const Cell& cell) {
        return cell.greatest > floor && cell.greatest - floor < 2 * (cell.mean - floor);
    };
    if ((!ofCorners && std::ranges::none_of(cells, hasZero)) ||
        2 * std::ranges::count_if(cells, isRaised) <=
            std::ranges::count_if(cells, [&](const Cell& cell) { return cell.greatest > floor; }) ||
        (!ofCorners && !hasSheetOfZeros(grid, cells))) {
        return std::nullopt;
    }
    std::vector<Cell> raised;
    std::ranges::copy_if(cells, std::back_inserter(raised), isRaised);
    const auto [background, noise] = usualLevelOf(raised);
    // A black border may have noise, which is clipped at zero. A scanner's padding has none, and air may lie near it.
    // Its value is known from a mean, and so only to a rounding.
    const float tolerance = floor == 0 ? background / 10 : 1e-6F * std::abs(floor);
    // A photograph fades into such a surround over a long way, which the local background follows better.
    const auto isNoisyBlack = [&](const Cell& cell) { return cell.greatest > 0 && cell.greatest < tolerance; };
    if (shape.z == 1 && 4 * std::ranges::count_if(cells, isNoisyBlack) > std::ranges::count_if(cells, hasZero)) {
        return std::nullopt;
    }
    return Padding{floor, tolerance, background - 2 * noise};
}

bool isPadded(glm::ivec3 shape, const std::vector<Cell>& rest, Padding padding) {
    if (!isSpecimen(shape, rest)) {
        return false;
    }
    const ImageStatistics statistics(shape, rest);
    const float gap = statistics.background() - padding.value;
    return statistics.noise() > 0 && gap > 4 * statistics.noise() && statistics.contrast(true) < 0.8F * gap;
}

} // namespace voxloom::trace
