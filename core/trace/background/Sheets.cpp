#include "core/trace/background/Sheets.h"

#include "core/trace/ImageStatistics.h"

namespace voxloom::trace {
namespace {

/// The first and last of each short run of layers in which most cells span more than the usual one does.
std::vector<glm::ivec2> unevenLayersAlong(int axis, const Grid& grid, const std::vector<Cell>& cells,
                                          float usualRange) {
    constexpr int mostLayers = 3;
    std::vector<int> surplus(grid.shape[axis]);
    for (std::size_t number = 0; number < cells.size(); ++number) {
        if (const Cell& cell = cells[number]; !std::isnan(cell.mean)) {
            surplus[grid.voxelAt(number)[axis]] += cell.greatest - cell.least > 1.5F * usualRange ? 1 : -3;
        }
    }
    std::vector<glm::ivec2> runs;
    for (int layer = 0; layer < grid.shape[axis]; ++layer) {
        if (surplus[layer] <= 0) {
            continue;
        }
        // Each is sampled with the layers beside it, which two runs must not share.
        if (runs.empty() || layer > runs.back().y + 2) {
            runs.emplace_back(layer);
        }
        runs.back().y = layer;
    }
    std::erase_if(runs, [](glm::ivec2 run) { return run.y - run.x >= mostLayers; });
    return runs;
}

struct PlaneLevel {
    float median = 0;
    /// Of the middle 70% of its voxels.
    float range = 0;
};

std::vector<PlaneLevel> levelsOf(int axis, int first, int end, glm::ivec3 shape, float background,
                                 const HeightsAt& heightsAt) {
    constexpr std::size_t each = 500;
    std::vector<glm::vec3> voxels;
    voxels.reserve((end - first) * each);
    for (int plane = first; plane < end; ++plane) {
        for (std::size_t item = 0; item < each; ++item) {
            glm::dvec3 share(0);
            share[(axis + 1) % 3] = static_cast<double>(item) / each;
            share[(axis + 2) % 3] = std::fmod(static_cast<double>(item) * std::numbers::phi, 1);
            voxels.emplace_back(glm::floor(share * glm::dvec3(shape)))[axis] = static_cast<float>(plane);
        }
    }
    const auto heights = heightsAt(voxels, background);
    std::vector<PlaneLevel> levels;
    for (auto next = heights.begin(); next != heights.end(); next += each) {
        const std::vector<float> own(next, next + each);
        levels.push_back({quantileOf(own, 0.5), quantileOf(own, 0.85) - quantileOf(own, 0.15)});
    }
    return levels;
}

/// The level beside a sheet; nothing if the planes are a step in the background, or are cut by tubes.
std::optional<float> baseOf(const std::vector<PlaneLevel>& levels, bool startsAtFace, bool endsAtFace, float noise) {
    const PlaneLevel base = startsAtFace ? levels.back() : levels.front();
    float height = 0;
    float range = 0;
    for (const PlaneLevel& level : levels) {
        height = std::max(height, std::abs(level.median - base.median));
        range = std::max(range, level.range);
    }
    const bool isStep = !startsAtFace && !endsAtFace && std::abs(levels.back().median - base.median) > height / 4;
    return height > noise && !isStep && range < 2 * base.range + height / 4 ? std::optional(base.median) : std::nullopt;
}

} // namespace

std::vector<glm::vec3> sheetsIn(glm::ivec3 shape, const std::vector<Cell>& cells, const HeightsAt& heightsAt) {
    std::vector<float> ranges;
    for (std::size_t number = 0; number < cells.size(); number += (cells.size() / 20'011) | 1U) {
        if (!std::isnan(cells[number].mean)) {
            ranges.push_back(cells[number].greatest - cells[number].least);
        }
    }
    const float usualRange = quantileOf(std::move(ranges), 0.5);
    std::vector<glm::vec3> planes;
    std::optional<std::pair<float, float>> usual;
    for (int axis = 0; axis < 3; ++axis) {
        // One tube may fill a narrower plane.
        if (std::min(shape[(axis + 1) % 3], shape[(axis + 2) % 3]) < 4 * cellSide) {
            continue;
        }
        for (const glm::ivec2 run : unevenLayersAlong(axis, {cellsOf(shape)}, cells, usualRange)) {
            const auto [background, noise] = usual ? *usual : usual.emplace(usualLevelOf(cells));
            const int first = std::max(run.x - 1, 0) * cellSide;
            const int end = std::min((run.y + 2) * cellSide, shape[axis]);
            const auto levels = levelsOf(axis, first, end, shape, background, heightsAt);
            if (const auto base = baseOf(levels, run.x == 0, (run.y + 1) * cellSide >= shape[axis], noise)) {
                planes.resize(std::max({shape.x, shape.y, shape.z}));
                for (int plane = first; plane < end; ++plane) {
                    planes[plane][axis] = levels[plane - first].median - *base;
                }
            }
        }
    }
    return planes;
}

} // namespace voxloom::trace
