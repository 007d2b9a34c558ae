#include "core/trace/ImageStatistics.h"

#include "core/compute/Parallel.h"
#include "core/trace/background/Plateaus.h"

#include <tbb/parallel_sort.h>

namespace voxloom::trace {
namespace {

template <class ValueOf>
std::vector<float> valuesOf(const std::vector<Cell>& cells, const ValueOf& valueOf, std::uint32_t leastCount = 0) {
    std::vector<float> values;
    values.reserve(cells.size());
    for (const auto& cell : cells) {
        if (!std::isnan(cell.mean) && cell.count >= leastCount) {
            values.push_back(valueOf(cell));
        }
    }
    return values;
}

float noiseOf(const Cell& cell) {
    // A tube widens only one side of its cell's range. White noise spans 1.1 standard deviations on either side.
    return std::max(std::min(cell.greatest - cell.mean, cell.mean - cell.least), 0.0F) / 1.1F;
}

/// A few photons spread only upwards, which shows in the cells that are too quiet to hold a tube.
float noiseIn(const std::vector<Cell>& cells) {
    const auto widerSideOf = [](const Cell& cell) {
        return std::max(cell.greatest - cell.mean, cell.mean - cell.least);
    };
    const auto noiseInFuller = [&](std::uint32_t least) {
        return std::max(quantileOf(valuesOf(cells, noiseOf, least), 0.5),
                        quantileOf(valuesOf(cells, widerSideOf, least), 0.1) / 1.1F);
    };
    std::uint32_t fullest = 0;
    for (const Cell& cell : cells) {
        fullest = std::max<std::uint32_t>(fullest, cell.count);
    }
    const std::uint32_t leastWhole = 2 * fullest / 3;
    if (std::ranges::none_of(cells, [&](const Cell& cell) { return cell.count > 0 && cell.count < leastWhole; })) {
        return noiseInFuller(0);
    }
    // A sliver of a cell, at a face of the volume, spans up to a fifth less noise. Any greater difference comes from
    // tubes in the whole cells.
    float ofWhole = 0;
    float ofAll = 0;
    inParallel({[&] { ofWhole = noiseInFuller(leastWhole); }, [&] { ofAll = noiseInFuller(0); }});
    return std::min(ofWhole, 1.25F * ofAll);
}

float heightOf(const Cell& cell, float background, bool dark) {
    return dark ? background - cell.least : cell.greatest - background;
}

/// The middle of the half of the values that lie closest together. The median would fall between the background and
/// tubes that fill much of the volume.
float commonestOf(const std::vector<float>& values) {
    std::vector<float> sample = evenSampleOf(values);
    std::ranges::sort(sample);
    const std::size_t half = sample.size() / 2;
    std::size_t first = 0;
    for (std::size_t other = 1; other + half < sample.size(); ++other) {
        first = sample[other + half] - sample[other] < sample[first + half] - sample[first] ? other : first;
    }
    return sample.empty() ? 0 : sample[first + half / 2];
}

/// Whether one voxel accounts for all that a cell holds beside its background. A seventh of it shows in the peak.
bool isHotPixel(const Cell& cell, float background, bool dark) {
    const float sum = (dark ? -1.0F : 1.0F) * (cell.mean - background) * static_cast<float>(cell.count);
    return sum < 8 * heightOf(cell, background, dark);
}

float contrastAmong(std::vector<float> heights, float noise) {
    // A few hot spots are no measure of the tubes, and nor is the background, however much there is of it.
    const float tenth = quantileOf(heights, 1 - 5.0 / std::max(static_cast<double>(heights.size()), 50.0)) / 10;
    std::erase_if(heights, [&](float height) { return height < std::max(tenth, 2 * noise); });
    const float contrast = std::max(quantileOf(std::move(heights), 0.8), noise);
    return contrast > 0 ? contrast : std::numeric_limits<float>::min() * 1e10F;
}

float contrastIn(const std::vector<Cell>& cells, float background, float noise, bool dark) {
    const float ofAll =
        contrastAmong(valuesOf(cells, [&](const Cell& cell) { return heightOf(cell, background, dark); }), noise);
    const float withoutHot =
        contrastAmong(valuesOf(cells,
                               [&](const Cell& cell) {
                                   return isHotPixel(cell, background, dark) ? 0 : heightOf(cell, background, dark);
                               }),
                      noise);
    return withoutHot > 2 * noise && 3 * withoutHot < ofAll ? withoutHot : ofAll;
}

} // namespace

std::pair<float, float> usualLevelOf(const std::vector<Cell>& cells) {
    std::pair<float, float> level;
    inParallel({[&] { level.first = commonestOf(valuesOf(cells, std::mem_fn(&Cell::mean))); },
                [&] { level.second = noiseIn(cells); }});
    return level;
}

void ImageStatistics::takeContrastFrom(const std::vector<Cell>& cells) {
    inParallel({[&] { contrasts_[0] = contrastIn(cells, background_, noise_, false); },
                [&] { contrasts_[1] = contrastIn(cells, background_, noise_, true); }});
}

ImageStatistics::ImageStatistics(glm::ivec3 shape, std::vector<Cell> cells) : shape_(shape), cells_(std::move(cells)) {
    const auto usualPeak = [&](bool dark) {
        return quantileOf(valuesOf(cells_, [&](const Cell& cell) { return heightOf(cell, cell.mean, dark); }), 0.5);
    };
    inParallel({[&] { peaks_ = {usualPeak(false), usualPeak(true)}; },
                [&] { std::tie(background_, noise_) = usualLevelOf(cells_); }});
    takeContrastFrom(cells_);
    const auto isOffBackground = [&](const Cell& cell) {
        return !std::isnan(cell.mean) && std::max(cell.least - background_, background_ - cell.greatest) > noise_;
    };
    if (std::ranges::count_if(cells_, isOffBackground) >= plateauSide * plateauSide) {
        plateaus_ = {plateausOf(cells_, cellsOf(shape_), 1), plateausOf(cells_, cellsOf(shape_), -1)};
    }
}

glm::ivec3 ImageStatistics::peakIn(std::uint32_t cell, bool dark) const {
    return voxelInCell(shape_, cell, static_cast<int>(dark ? cells_[cell].leastAt : cells_[cell].greatestAt));
}

float ImageStatistics::plateauAt(std::size_t cell, bool dark) const {
    const auto& plateaus = plateaus_.at(dark ? 1 : 0);
    // It is made of the cells' least values, which lie below their means by about the noise.
    return (dark ? -1.0F : 1.0F) *
           (plateaus.empty() ? -std::numeric_limits<float>::infinity() : plateaus[cell] + noise_);
}

float ImageStatistics::bodyAt(glm::ivec3 cell, bool dark) const {
    const std::size_t number = offsetOf(cell, cellsOf(shape_));
    const Cell& own = cells_[number];
    const float peak = std::isnan(own.mean) ? background_ : (dark ? own.least : own.greatest);
    return dark ? std::max(plateauAt(number, dark), peak) : std::min(plateauAt(number, dark), peak);
}

float ImageStatistics::rangeIn(glm::ivec3 cell) const {
    const Cell& own = cells_[offsetOf(cell, cellsOf(shape_))];
    return std::isnan(own.mean) ? 0 : own.greatest - own.least - 2 * noise_;
}

std::vector<glm::ivec3> ImageStatistics::peaks(bool dark, float least) const {
    std::vector<std::pair<float, std::uint32_t>> strong;
    for (std::uint32_t number = 0; number < cells_.size(); ++number) {
        const Cell& cell = cells_[number];
        const float height = std::max(heightOf(cell, background_, dark), heightOf(cell, cell.mean, dark));
        if (!std::isnan(cell.mean) && height > least && cell.greatest - cell.least > least) {
            strong.emplace_back(-std::min(height, heightOf(cell, plateauAt(number, dark), dark)), number);
        }
    }
    tbb::parallel_sort(strong);
    std::vector<glm::ivec3> voxels;
    voxels.reserve(strong.size());
    for (const auto& [height, number] : strong) {
        voxels.push_back(peakIn(number, dark));
    }
    return voxels;
}

std::vector<glm::ivec3> ImageStatistics::cores(bool dark, float least) const {
    const Grid cells{cellsOf(shape_)};
    const auto meanOf = [&](std::size_t number) { return (dark ? -1.0F : 1.0F) * (cells_[number].mean - background_); };
    std::vector<std::pair<float, std::uint32_t>> strong;
    for (std::uint32_t number = 0; number < cells_.size(); ++number) {
        bool isCore = meanOf(number) > least;
        if (isCore) {
            forCellsAround(cells.voxelAt(number), cells.shape,
                           [&](std::size_t other) { isCore = isCore && !(meanOf(other) > meanOf(number)); });
        }
        if (isCore) {
            strong.emplace_back(-meanOf(number), number);
        }
    }
    std::ranges::sort(strong);
    std::vector<glm::ivec3> voxels(strong.size());
    std::ranges::transform(strong, voxels.begin(), [&](const auto& entry) { return peakIn(entry.second, dark); });
    return voxels;
}

ImageStatistics::Surroundings ImageStatistics::around(glm::ivec3 cell, bool dark) const {
    std::vector<float> peaks;
    std::vector<float> means;
    std::vector<float> noises;
    forCellsAround(cell, cellsOf(shape_), [&](std::size_t number) {
        if (!std::isnan(cells_[number].mean)) {
            means.push_back(cells_[number].mean);
            noises.push_back(noiseOf(cells_[number]));
            peaks.push_back(heightOf(cells_[number], cells_[number].mean, dark));
        }
    });
    if (means.empty()) {
        return {background_, noise_};
    }
    const float plateau = plateauAt(offsetOf(cell, cellsOf(shape_)), dark);
    return {dark ? std::min(quantileOf(means, 1 - 0.3), plateau) : std::max(quantileOf(means, 0.3), plateau),
            quantileOf(noises, 0.5), quantileOf(peaks, 0.5)};
}

} // namespace voxloom::trace
