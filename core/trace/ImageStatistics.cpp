#include "core/trace/ImageStatistics.h"

#include "core/compute/Parallel.h"

#include <tbb/parallel_sort.h>

namespace voxloom::trace {
namespace {

template <class ValueOf>
std::vector<float> valuesOf(const std::vector<Cell>& cells, const ValueOf& valueOf) {
    std::vector<float> values;
    values.reserve(cells.size());
    for (const auto& cell : cells) {
        if (!std::isnan(cell.mean)) {
            values.push_back(valueOf(cell));
        }
    }
    return values;
}

float noiseIn(const std::vector<Cell>& cells) {
    // A tube widens only one side of its cell's range. White noise spans 1.1 standard deviations on either side.
    const auto narrowerSide = [](const Cell& cell) {
        return std::max(std::min(cell.greatest - cell.mean, cell.mean - cell.least), 0.0F);
    };
    return quantileOf(valuesOf(cells, narrowerSide), 0.5) / 1.1F;
}

float heightOf(const Cell& cell, float background, bool dark) {
    return dark ? background - cell.least : cell.greatest - background;
}

float contrastIn(const std::vector<Cell>& cells, float background, float noise, bool dark) {
    auto heights = valuesOf(cells, [&](const Cell& cell) { return heightOf(cell, background, dark); });
    // A few hot spots are no measure of the tubes, and nor is the background, however much there is of it.
    const float tenth = quantileOf(heights, 1 - 5.0 / std::max(static_cast<double>(heights.size()), 50.0)) / 10;
    std::erase_if(heights, [&](float height) { return height < std::max(tenth, 2 * noise); });
    const float contrast = std::max(quantileOf(std::move(heights), 0.8), noise);
    return contrast > 0 ? contrast : std::numeric_limits<float>::min() * 1e10F;
}

} // namespace

ImageStatistics::ImageStatistics(Kernels& kernels, const ImageView& image)
    : shape_(image.shape), cells_(kernels.cellStatistics(image)) {
    inParallel({[&] { background_ = quantileOf(valuesOf(cells_, std::mem_fn(&Cell::mean)), 0.5); },
                [&] { noise_ = noiseIn(cells_); }});
    inParallel({[&] { contrasts_[0] = contrastIn(cells_, background_, noise_, false); },
                [&] { contrasts_[1] = contrastIn(cells_, background_, noise_, true); }});
}

std::vector<glm::ivec3> ImageStatistics::peaks(bool dark, float least) const {
    std::vector<std::pair<float, std::uint32_t>> strong;
    for (std::uint32_t number = 0; number < cells_.size(); ++number) {
        const Cell& cell = cells_[number];
        const float height = heightOf(cell, background_, dark);
        if (!std::isnan(cell.mean) && height > least && cell.greatest - cell.least > least) {
            strong.emplace_back(-height, number);
        }
    }
    tbb::parallel_sort(strong);
    std::vector<glm::ivec3> voxels;
    voxels.reserve(strong.size());
    for (const auto& [height, number] : strong) {
        voxels.push_back(voxelInCell(shape_, number, dark ? cells_[number].leastAt : cells_[number].greatestAt));
    }
    return voxels;
}

} // namespace voxloom::trace
