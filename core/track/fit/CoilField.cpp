#include "core/track/fit/CoilField.h"

#include "core/compute/Parallel.h"
#include "core/data/Volume.h"

#include <Eigen/Cholesky>

#include <algorithm>
#include <cmath>

namespace voxloom::track {
namespace {

using Terms = Eigen::Matrix<double, 10, 1>;

/// A higher degree would follow the signal out into the scalp and the face.
Terms termsAt(glm::dvec3 place) {
    const auto [x, y, z] = std::tuple(place.x, place.y, place.z);
    return (Terms() << 1, x, y, z, x * x, y * y, z * z, x * y, x * z, y * z).finished();
}

struct Quadratic {
    Terms weights = Terms::Zero();
    /// What it reaches within the tissue, and so all that is known of it.
    double least = 0;
    double greatest = 0;

    [[nodiscard]] float fieldAt(glm::dvec3 place) const {
        return static_cast<float>(std::exp(std::clamp(weights.dot(termsAt(place)), least, greatest) - greatest));
    }
};

Quadratic fitted(std::span<const glm::dvec3> places, std::span<const float> image,
                 std::span<const std::uint8_t> tissue) {
    Eigen::Matrix<double, 10, 10> normal = Eigen::Matrix<double, 10, 10>::Zero();
    Terms sums = Terms::Zero();
    for (std::size_t voxel = 0; voxel < places.size(); ++voxel) {
        if (tissue[voxel] != 0) {
            const Terms terms = termsAt(places[voxel]);
            normal += terms * terms.transpose();
            sums += terms * std::log(image[voxel]);
        }
    }
    // A slab of a few slices does not determine every term.
    normal.diagonal().tail<9>().array() += 1e-6 * normal(0, 0);
    const Terms weights = normal.ldlt().solve(sums);
    std::vector<float> levels;
    for (std::size_t voxel = 0; voxel < places.size(); ++voxel) {
        if (tissue[voxel] != 0) {
            levels.push_back(static_cast<float>(weights.dot(termsAt(places[voxel]))));
        }
    }
    return {weights, quantileOf(levels, 0.01), quantileOf(levels, 1)};
}

} // namespace

std::vector<float> coilFieldOf(std::span<const float> image, const Grid& grid, const TissueFinder& findTissue) {
    constexpr int mostAlongAnAxis = 64;
    constexpr int rounds = 6;
    constexpr int leastTissue = 300;
    // The field is smooth, so a sample of the voxels will do. It is the same however the file stores them.
    const CanonicalGrid canonical(grid);
    const glm::ivec3 stride = (canonical.grid.shape - 1) / mostAlongAnAxis + 1;
    const Grid coarse{(canonical.grid.shape - 1) / stride + 1};
    const glm::dmat4 toCanonical = glm::inverse(canonical.toStored);
    const auto placeOf = [&](glm::dvec3 voxel) { return 2.0 * (voxel + 0.5) / glm::dvec3(canonical.grid.shape) - 1.0; };
    std::vector<glm::dvec3> places;
    std::vector<float> sample;
    for (std::size_t index = 0; index < coarse.voxelCount(); ++index) {
        const glm::ivec3 voxel = coarse.voxelAt(index) * stride;
        places.push_back(placeOf(voxel));
        sample.push_back(image[grid.indexOf(canonical.storedVoxel(voxel))]);
    }
    Quadratic quadratic;
    std::vector<float> even = sample;
    for (int round = 0; round < rounds; ++round) {
        const auto tissue = findTissue(sample, even, coarse);
        if (std::ranges::count(tissue, 1) < leastTissue) {
            break;
        }
        quadratic = fitted(places, sample, tissue);
        std::ranges::transform(sample, places, even.begin(),
                               [&](float value, glm::dvec3 place) { return value / quadratic.fieldAt(place); });
    }
    std::vector<float> field(image.size());
    parallelFor(field.size(), [&](std::size_t begin, std::size_t end) {
        for (auto index = begin; index < end; ++index) {
            field[index] = quadratic.fieldAt(placeOf(toCanonical * glm::dvec4(grid.voxelAt(index), 1)));
        }
    });
    return field;
}

} // namespace voxloom::track
