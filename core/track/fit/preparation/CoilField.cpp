#include "core/track/fit/preparation/CoilField.h"

#include "core/compute/Parallel.h"
#include "core/track/fit/preparation/SmoothField.h"

#include <algorithm>
#include <cmath>

namespace voxloom::track {
namespace {

/// A higher degree would follow the signal out into the scalp and the face.
SmoothField quadraticIn(std::span<const glm::dvec3> places, std::span<const float> image,
                        std::span<const std::uint8_t> tissue) {
    std::vector<glm::dvec3> inside;
    std::vector<float> values;
    for (std::size_t voxel = 0; voxel < places.size(); ++voxel) {
        if (tissue[voxel] != 0) {
            inside.push_back(places[voxel]);
            values.push_back(image[voxel]);
        }
    }
    return {2, inside, values};
}

float shareOfGreatest(const SmoothField& field, glm::dvec3 place) {
    return static_cast<float>(std::exp(field.logarithmAt(place) - field.greatestLogarithm()));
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
    SmoothField quadratic;
    std::vector<float> even = sample;
    for (int round = 0; round < rounds; ++round) {
        const auto tissue = findTissue(sample, even, coarse);
        if (std::ranges::count(tissue, 1) < leastTissue) {
            break;
        }
        quadratic = quadraticIn(places, sample, tissue);
        std::ranges::transform(sample, places, even.begin(), [&](float value, glm::dvec3 place) {
            return value / shareOfGreatest(quadratic, place);
        });
    }
    std::vector<float> field(image.size());
    parallelFor(field.size(), [&](std::size_t begin, std::size_t end) {
        for (auto index = begin; index < end; ++index) {
            field[index] = shareOfGreatest(quadratic, placeOf(toCanonical * glm::dvec4(grid.voxelAt(index), 1)));
        }
    });
    return field;
}

} // namespace voxloom::track
