#include "core/segment/LocalContrast.h"

#include "core/segment/Levels.h"

namespace voxloom::segment {

namespace {

// In diameters: the sigma of every local mean, and how far the background is sought.
constexpr double localSigma = 0.16;
constexpr double backgroundReach = 0.6;

} // namespace

void LocalContrast::average(const Averaged& averaged, DeviceArray<float>& cells) {
    kernels_->sample(averaged, sampling_, cells.resize(Grid{sampling_.core}.voxelCount()));
    blurInto(*kernels_, viewOf(cells), localSigma * cellsInDiameter_, cells, scratch_);
}

void LocalContrast::measure(const ImageView& smoothed, const Grid& grid, BitGrid mask, bool isDark, double diameter,
                            float* output) {
    shape_ = grid.shape;
    diameter_ = diameter;
    sampling_.bin = glm::clamp(glm::round(diameter / 8 / grid.spacing()), glm::dvec3(1), glm::dvec3(shape_));
    sampling_.core = (shape_ - 1) / sampling_.bin + 1;
    cellsInDiameter_ = glm::min(diameter / (grid.spacing() * glm::dvec3(sampling_.bin)), 24.0);

    const Classes classes = classesOf(*kernels_, smoothed, mask);
    const float sign = isDark ? -1 : 1;
    // An even image has no objects at any contrast.
    const double contrast = classes.high > classes.low ? classes.high - classes.low : 1 + std::abs(classes.low);

    average({smoothed, mask}, background_);
    for (int axis = 0; axis < 3; ++axis) {
        glm::ivec3 reach(0);
        reach[axis] = static_cast<int>(std::lround(backgroundReach * cellsInDiameter_[axis]));
        kernels_->lowest(viewOf(background_), reach, sign, scratch_.data());
        std::swap(background_, scratch_);
    }
    blurInto(*kernels_, viewOf(background_), backgroundReach / 2 * cellsInDiameter_, background_, scratch_);

    kernels_->gradient(smoothed, grid.spacing(), output);
    const ImageView result{.voxels = output, .shape = shape_};
    const auto scale = static_cast<float>(diameter / contrast);
    average({smoothed, mask, -infinity, infinity, result, scale}, edges_);
    average({smoothed, mask, 1, 1, result, scale}, blobs_);
    const LevelRule rule{.background = static_cast<float>(isDark ? classes.high : classes.low),
                         .edge = static_cast<float>(classes.threshold),
                         .contrast = sign * static_cast<float>(contrast),
                         .prior = static_cast<float>(0.15 * meanOf(kernels_->moments(viewOf(blobs_), {}))),
                         .leastShare = 0.4F,
                         .mostShare = 1.2F};
    kernels_->settle(edges_.size(), rule, blobs_.data(), edges_.data(), background_.data());
    kernels_->contrast(smoothed, fieldOf(background_), fieldOf(edges_), output);
    // Bright spots within an object count for no more than the rest of it.
    average({result, mask, 0, 1}, blobs_);
}

void LocalContrast::addBlobs(float* distances) const {
    kernels_->add(fieldOf(blobs_), static_cast<float>(0.8 * diameter_), shape_, distances);
}

} // namespace voxloom::segment
