#pragma once

#include "core/trace/Kernels.h"

namespace voxloom::trace {

/// What a volume is like, in its own values.
class ImageStatistics {
public:
    ImageStatistics(Kernels& kernels, const ImageView& image);

    [[nodiscard]] float background() const { return background_; }
    /// The standard deviation of white noise that would be as uneven as the background.
    [[nodiscard]] float noise() const { return noise_; }
    /// How far the strong tubes of one polarity stand out; above zero.
    [[nodiscard]] float contrast(bool dark) const { return contrasts_.at(dark ? 1 : 0); }
    [[nodiscard]] bool looksDark() const { return contrast(true) > contrast(false); }
    /// The voxels that stand out by more than `least` within their cells, the strongest first.
    [[nodiscard]] std::vector<glm::ivec3> peaks(bool dark, float least) const;

    [[nodiscard]] friend std::size_t footprint(const ImageStatistics& statistics) {
        return statistics.cells_.size() * sizeof(Cell);
    }

private:
    glm::ivec3 shape_;
    std::vector<Cell> cells_;
    float background_ = 0;
    float noise_ = 0;
    std::array<float, 2> contrasts_{1, 1};
};

} // namespace voxloom::trace
