#include "core/register/Similarity.h"

#include "core/compute/HostRunner.h"
#include "core/compute/Random.h"

#include <glm/matrix.hpp>

namespace voxloom::registration {
namespace {

double volumeOf(const Grid& grid) {
    return std::abs(glm::determinant(grid.voxelToWorld)) * static_cast<double>(grid.voxelCount());
}

/// The means of blocks of voxels, with zero for a value that is not finite.
Volume blockMeansOf(const Volume& image, glm::ivec3 block) {
    Grid grid = image.grid;
    grid.shape /= block;
    grid.voxelToWorld *=
        glm::dmat4({block.x, 0, 0, 0}, {0, block.y, 0, 0}, {0, 0, block.z, 0}, {glm::dvec3(block - 1) / 2.0, 1});
    Volume means = Volume::zeros(grid);
    const Grid within{block};
    HostRunner::voxels(grid.shape, [&](glm::ivec3 voxel) {
        double sum = 0;
        for (std::size_t part = 0; part < within.voxelCount(); ++part) {
            const double value = image.at(image.grid.indexOf(voxel * block + within.voxelAt(part)));
            sum += std::isfinite(value) ? value : 0;
        }
        means.stored<float>()[grid.indexOf(voxel)] = static_cast<float>(sum / static_cast<double>(within.voxelCount()));
    });
    return means;
}

void smoothAlong(int axis, Volume& image) {
    const auto values = image.frame();
    const Grid& grid = image.grid;
    glm::ivec3 step(0);
    step[axis] = 1;
    HostRunner::voxels(grid.shape, [&](glm::ivec3 voxel) {
        const auto at = [&](glm::ivec3 near) {
            return values[grid.indexOf(glm::clamp(near, glm::ivec3(0), grid.shape - 1))];
        };
        image.stored<float>()[grid.indexOf(voxel)] = (at(voxel - step) + 6 * at(voxel) + at(voxel + step)) / 8;
    });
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
    Volume binned =
        blockMeansOf(image, glm::clamp(glm::floor(voxelSize / image.grid.spacing() + 0.25), glm::dvec3(1), most));
    for (int axis = 0; axis < 3; ++axis) {
        smoothAlong(axis, binned);
    }
    const auto values = binned.stored<float>();
    const float low = quantileOf({values.begin(), values.end()}, 0.002);
    const float high = quantileOf({values.begin(), values.end()}, 0.998);
    for (float& value : values) {
        value = high > low ? std::clamp((value - low) / (high - low), 0.0F, 1.0F) * (HistogramJob::bins - 1) : 0;
    }
    return binned;
}

Similarity::Similarity(const Backend& backend, const Volume& moving, const Volume& fixed, int samples)
    : backend_(&backend), movingGrid_(moving.grid),
      leastOverlap_(0.3 * samples * std::min(volumeOf(moving.grid) / volumeOf(fixed.grid), 1.0)),
      samples_(*backend.device), moving_(*backend.device, moving.stored<float>()), transforms_(*backend.device),
      parts_(*backend.device), histograms_(*backend.device) {
    // At random places, as voxels' centres would favour the transforms that line the two grids up.
    const auto image = makeHostDevice()->makeImage(fixed);
    const Grid canonical = CanonicalGrid(fixed.grid).grid;
    std::vector<Sample> all(samples);
    for (int number = 0; number < samples; ++number) {
        glm::dvec3 share = Rng(0, number).uniform(0, 0);
        share.z = (number + share.z) / samples;
        const glm::vec3 position = canonical.toWorld(share * glm::dvec3(canonical.shape - 1));
        all[number] = {position, static_cast<int>(std::lround(image->view().linear(position)))};
    }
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
