#include "core/register/Similarity.h"

#include "core/base/Error.h"
#include "core/compute/HostRunner.h"
#include "core/compute/Random.h"

#include <glm/matrix.hpp>

namespace voxloom::registration {
namespace {

/// Of its voxels that have a value.
double measuredVolumeOf(const Volume& binned) {
    return std::abs(glm::determinant(binned.grid.voxelToWorld)) *
           static_cast<double>(std::ranges::count_if(binned.stored<float>(), isFinite));
}

/// The means of blocks of voxels, and as a second frame the share of each block that was measured. A voxel of exactly
/// zero is taken to have been cut away, as a face or a skull is.
Volume blockMeansOf(const Volume& image, glm::ivec3 block) {
    Grid grid = image.grid;
    grid.shape /= block;
    grid.voxelToWorld *=
        glm::dmat4({block.x, 0, 0, 0}, {0, block.y, 0, 0}, {0, 0, block.z, 0}, {glm::dvec3(block - 1) / 2.0, 1});
    Volume means = Volume::zeros(grid, 2);
    const Grid within{block};
    HostRunner::voxels(grid.shape, [&](glm::ivec3 voxel) {
        glm::dvec2 sums(0);
        for (std::size_t part = 0; part < within.voxelCount(); ++part) {
            const double value = image.at(image.grid.indexOf(voxel * block + within.voxelAt(part)));
            sums += std::isfinite(value) && value != 0 ? glm::dvec2(value, 1) : glm::dvec2(0);
        }
        for (int frame = 0; frame < 2; ++frame) {
            means.stored<float>()[frame * grid.voxelCount() + grid.indexOf(voxel)] =
                static_cast<float>(sums[frame] / static_cast<double>(within.voxelCount()));
        }
    });
    return means;
}

/// By a Gaussian, whose sigma is in voxels along each axis.
std::vector<float> blurred(std::vector<float> values, const Grid& grid, glm::dvec3 sigmas) {
    std::vector<float> next(values.size());
    for (int axis = 0; axis < 3; ++axis) {
        std::vector<float> kernel(static_cast<std::size_t>(std::min(2.5 * sigmas[axis], 1.0 * grid.shape[axis])) + 2);
        for (std::size_t away = 0; away < kernel.size(); ++away) {
            kernel[away] = static_cast<float>(std::exp(-0.5 * std::pow(static_cast<double>(away) / sigmas[axis], 2)));
        }
        const int reach = static_cast<int>(kernel.size()) - 1;
        HostRunner::voxels(grid.shape, [&](glm::ivec3 voxel) {
            glm::vec2 sums(0);
            glm::ivec3 near = voxel;
            for (near[axis] = std::max(voxel[axis] - reach, 0);
                 near[axis] <= std::min(voxel[axis] + reach, grid.shape[axis] - 1); ++near[axis]) {
                sums += kernel[std::abs(near[axis] - voxel[axis])] * glm::vec2(values[grid.indexOf(near)], 1);
            }
            next[grid.indexOf(voxel)] = sums.x / sums.y;
        });
        std::swap(values, next);
    }
    return values;
}

/// Of the measured voxels around each, or NaN where they are fewer than a share.
std::vector<float> localMeansOf(const Volume& means, glm::dvec3 sigmas, float leastShare) {
    auto values = blurred(means.frame(0), means.grid, sigmas);
    std::ranges::transform(values, blurred(means.frame(1), means.grid, sigmas), values.begin(),
                           [&](float sum, float share) {
                               return share > leastShare ? sum / share : std::numeric_limits<float>::quiet_NaN();
                           });
    return values;
}

/// How bright the tissue near each voxel is above a floor, in the air beside it too: the mean by the values' own
/// weights.
std::vector<float> tissueLevelsOf(std::vector<float> values, float floor, const Grid& grid, glm::dvec3 sigmas) {
    std::ranges::transform(values, values.begin(), [&](float value) { return value > floor ? value - floor : 0; });
    const auto weights = blurred(values, grid, sigmas);
    std::ranges::transform(values, values, values.begin(), std::multiplies());
    auto levels = blurred(std::move(values), grid, sigmas);
    std::ranges::transform(levels, weights, levels.begin(),
                           [](float sum, float weight) { return weight > 0 ? sum / weight : 0; });
    return levels;
}

float quantileOfMeasured(std::vector<float> values, double fraction) {
    std::erase_if(values, std::not_fn(isFinite));
    return quantileOf(std::move(values), fraction);
}

double normalisedInformationIn(std::span<const float> histogram, double leastOverlap) {
    constexpr int bins = HistogramJob::bins;
    std::array<double, bins> fixed{};
    std::array<double, bins> moving{};
    double total = 0;
    for (int cell = 0; cell < HistogramJob::cells; ++cell) {
        fixed.at(cell / bins) += histogram[cell];
        moving.at(cell % bins) += histogram[cell];
        total += histogram[cell];
    }
    const auto entropyOf = [&](const auto& counts) {
        double sum = 0;
        for (const double count : counts) {
            sum -= count > 0 ? count * std::log(count / total) : 0;
        }
        return sum;
    };
    const double joint = total > leastOverlap ? entropyOf(histogram) : 0;
    return joint > 0 ? (entropyOf(fixed) + entropyOf(moving)) / joint : 0;
}

} // namespace

Volume binnedAt(const Volume& image, double voxelSize) {
    const glm::dvec3 most = glm::max(image.grid.shape / 4, 1);
    const Volume means =
        blockMeansOf(image, glm::clamp(glm::floor(voxelSize / image.grid.spacing() + 0.25), glm::dvec3(1), most));
    auto values = localMeansOf(means, glm::dvec3(0.55), 0.5F);
    const float floor = std::min(quantileOfMeasured(values, 0.002), 0.0F);
    // Each value is divided by the mean around it, which takes out a coil's field. A share of the tissue's level keeps
    // the air's noise from being raised to that level.
    const glm::dvec3 sigmas = glm::max(voxelSize / means.grid.spacing(), 1.0);
    const float dimmest = std::max(0.2F * (quantileOfMeasured(values, 0.98) - floor), 1e-30F);
    const auto around = localMeansOf(means, sigmas, 0);
    const auto levels = tissueLevelsOf(values, floor, means.grid, 2.0 * sigmas);
    for (std::size_t voxel = 0; voxel < values.size(); ++voxel) {
        values[voxel] =
            (values[voxel] - floor) / (std::abs(around[voxel] - floor) + 0.1F * std::max(levels[voxel], dimmest));
    }
    const float low = quantileOfMeasured(values, 0.002);
    const float span = std::max(quantileOfMeasured(values, 0.998) - low, 1e-6F);
    Volume binned = Volume::zeros(means.grid);
    std::ranges::transform(values, binned.stored<float>().begin(), [&](float value) {
        return isFinite(value) ? std::clamp((value - low) / span, 0.0F, 1.0F) * (HistogramJob::bins - 1) : value;
    });
    return binned;
}

Similarity::Similarity(const Backend& backend, const Volume& moving, const Volume& fixed, int samples)
    : backend_(&backend), movingGrid_(moving.grid), samples_(*backend.device),
      moving_(*backend.device, moving.stored<float>()), transforms_(*backend.device), parts_(*backend.device),
      histograms_(*backend.device) {
    // At random places, as voxels' centres would favour the transforms that line the two grids up.
    const Grid canonical = CanonicalGrid(fixed.grid).grid;
    const double whole =
        std::abs(glm::determinant(fixed.grid.voxelToWorld)) * static_cast<double>(fixed.grid.voxelCount());
    const double measured = std::max(measuredVolumeOf(fixed), 0.01 * whole);
    const auto tries = static_cast<int>(samples * whole / measured);
    const ImageView view = imageViewOf(fixed.grid);
    std::vector<Sample> all;
    for (int number = 0; number < tries; ++number) {
        glm::dvec3 share = Rng(0, number).uniform(0, 0);
        share.z = (number + share.z) / tries;
        const glm::vec3 position = canonical.toWorld(share * glm::dvec3(canonical.shape - 1));
        if (const float value =
                interpolated(fixed.stored<float>().data(), view.shape, view.worldToVoxel * glm::vec4(position, 1));
            isFinite(value)) {
            all.push_back({position, static_cast<int>(std::lround(value))});
        }
    }
    if (all.size() < HistogramJob::samplesInPart) {
        throw InputError("The fixed image has too few voxels that are not zero to register to.");
    }
    leastOverlap_ = 0.4 * static_cast<double>(all.size()) * std::min(measuredVolumeOf(moving) / measured, 1.0);
    samples_.assign(all);
}

std::vector<double> Similarity::of(std::span<const glm::dmat4> transforms) {
    std::vector<glm::mat4x3> toVoxels(transforms.size());
    std::ranges::transform(transforms, toVoxels.begin(), [toVoxel = movingGrid_.worldToVoxel()](const glm::dmat4& own) {
        return glm::dmat4x3(toVoxel * own);
    });
    HistogramJob job{samples_.data(),   static_cast<int>(samples_.size()), moving_.data(),
                     movingGrid_.shape, transforms_.assign(toVoxels),      static_cast<int>(transforms.size())};
    job.histograms = histograms_.resize(transforms.size() * HistogramJob::cells);
    job.parts = parts_.resize(histograms_.size() * job.partCount());
    backend_->registration->makeHistograms(job);
    const auto histograms = histograms_.toHost();
    std::vector<double> values;
    for (std::span left(histograms); !left.empty(); left = left.subspan(HistogramJob::cells)) {
        values.push_back(normalisedInformationIn(left.first(HistogramJob::cells), leastOverlap_));
    }
    return values;
}

} // namespace voxloom::registration
