#pragma once

#include "core/trace/Kernels.h"

namespace voxloom::trace {

/// At most about 40,000 of the items, at an odd stride so that it does not fall in step with the rows.
template <class Item>
[[nodiscard]] std::vector<Item> evenSampleOf(const std::vector<Item>& items) {
    std::vector<Item> sample;
    for (std::size_t place = 0; place < items.size(); place += (items.size() / 20'011) | 1U) {
        sample.push_back(items[place]);
    }
    return sample;
}

/// What a volume is like, in its own values.
class ImageStatistics {
public:
    ImageStatistics(glm::ivec3 shape, std::vector<Cell> cells);
    ImageStatistics(Kernels& kernels, const ImageView& image)
        : ImageStatistics(image.shape, kernels.cellStatistics(image)) {}

    /// From those of the same image with less in it.
    void takeContrastFrom(const std::vector<Cell>& cells);

    [[nodiscard]] std::span<const Cell> cells() const { return cells_; }
    [[nodiscard]] float background() const { return background_; }
    /// The standard deviation of white noise that would be as uneven as the background.
    [[nodiscard]] float noise() const { return noise_; }
    /// How far the strong tubes of one polarity stand out; above zero.
    [[nodiscard]] float contrast(bool dark) const { return contrasts_.at(dark ? 1 : 0); }
    /// How far the peak of a usual cell stands out from its mean.
    [[nodiscard]] float peak(bool dark) const { return peaks_.at(dark ? 1 : 0); }
    [[nodiscard]] bool looksDark() const { return contrast(true) > contrast(false); }
    /// The voxels that stand out by more than `least` within their cells, the strongest first.
    [[nodiscard]] std::vector<glm::ivec3> peaks(bool dark, float least) const;

    /// A voxel in each cell whose mean stands out by more than `least`, and by no less than its neighbours'; the
    /// strongest first.
    [[nodiscard]] std::vector<glm::ivec3> cores(bool dark, float least) const;
    /// Over a cell and its neighbours.
    struct Surroundings {
        float background = 0;
        float noise = 0;
        /// How far the peak of a cell with no tube stands out. Shot noise reaches much further up than down.
        float peak = 0;
    };
    [[nodiscard]] Surroundings around(glm::ivec3 cell, bool dark) const;

    /// The peak of a cell as far as a broad body accounts for it. With none, it is infinitely dim.
    [[nodiscard]] float bodyAt(glm::ivec3 cell, bool dark) const;
    /// From its least value to its greatest, without what noise adds.
    [[nodiscard]] float rangeIn(glm::ivec3 cell) const;

    [[nodiscard]] friend std::size_t footprint(const ImageStatistics& statistics) {
        return statistics.cells_.size() * sizeof(Cell) + 2 * statistics.plateaus_[0].size() * sizeof(float);
    }

private:
    [[nodiscard]] glm::ivec3 peakIn(std::uint32_t cell, bool dark) const;
    /// The background that a broad body gives a cell. With none, it is infinitely dim.
    [[nodiscard]] float plateauAt(std::size_t cell, bool dark) const;

    glm::ivec3 shape_;
    std::vector<Cell> cells_;
    float background_ = 0;
    float noise_ = 0;
    std::array<float, 2> contrasts_{1, 1};
    std::array<float, 2> peaks_{};
    /// Empty where the background is even.
    std::array<std::vector<float>, 2> plateaus_;
};

/// The background and the noise, as ImageStatistics has them, of any choice of cells.
[[nodiscard]] std::pair<float, float> usualLevelOf(const std::vector<Cell>& cells);

/// `visit(number)` for a cell and for each of its neighbours.
template <class Visit>
void forCellsAround(glm::ivec3 cell, glm::ivec3 counts, const Visit& visit) {
    for (int place = 0; place < 27; ++place) {
        if (const glm::ivec3 other = cell + neighbourStep(place); isVoxelOf(other, counts)) {
            visit(offsetOf(other, counts));
        }
    }
}

} // namespace voxloom::trace
