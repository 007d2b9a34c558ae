#include "core/trace/Survey.h"

namespace voxloom::trace {
namespace {

template <class ValueOf>
std::vector<float> valuesOf(const std::vector<Cell>& cells, const ValueOf& valueOf) {
    std::vector<float> values;
    for (const auto& cell : cells) {
        if (!std::isnan(cell.mean)) {
            values.push_back(valueOf(cell));
        }
    }
    return values;
}

} // namespace

Survey::Survey(Kernels& kernels, const ImageView& image) : shape_(image.shape), cells_(kernels.survey(image)) {
    background_ = quantileOf(valuesOf(cells_, [](const Cell& cell) { return cell.mean; }), 0.5);
    // A tube widens only one side of its cell's range. White noise spans 1.1 standard deviations on either side.
    noise_ = quantileOf(valuesOf(cells_,
                                 [](const Cell& cell) {
                                     return std::max(std::min(cell.greatest - cell.mean, cell.mean - cell.least), 0.0F);
                                 }),
                        0.5) /
             1.1F;
    for (const bool dark : {false, true}) {
        auto heights = valuesOf(
            cells_, [&](const Cell& cell) { return dark ? background_ - cell.least : cell.greatest - background_; });
        // A few hot spots are no measure of the tubes, and nor is the background, however much there is of it.
        const float tenth = quantileOf(heights, 1 - 5.0 / std::max(static_cast<double>(heights.size()), 50.0)) / 10;
        std::erase_if(heights, [&](float height) { return height < std::max(tenth, 2 * noise_); });
        const float contrast = std::max(quantileOf(heights, 0.8), noise_);
        contrasts_.at(dark ? 1 : 0) = contrast > 0 ? contrast : std::numeric_limits<float>::min() * 1e10F;
    }
}

std::vector<glm::ivec3> Survey::peaks(bool dark, float least) const {
    std::vector<std::pair<float, std::uint32_t>> strong;
    for (std::uint32_t number = 0; number < cells_.size(); ++number) {
        const Cell& cell = cells_[number];
        const float height = dark ? background_ - cell.least : cell.greatest - background_;
        if (!std::isnan(cell.mean) && height > least && cell.greatest - cell.least > least) {
            strong.emplace_back(-height, number);
        }
    }
    std::ranges::sort(strong);
    std::vector<glm::ivec3> voxels;
    voxels.reserve(strong.size());
    for (const auto& [height, number] : strong) {
        voxels.push_back(voxelInCell(shape_, number, dark ? cells_[number].leastAt : cells_[number].greatestAt));
    }
    return voxels;
}

} // namespace voxloom::trace
