#include "core/track/fit/preparation/BrainMask.h"

#include "core/compute/Parallel.h"
#include "core/image/Summary.h"
#include "core/track/fit/Support.h"
#include "core/track/fit/preparation/CoilField.h"

#include <numeric>

namespace voxloom::track {
namespace {

using Mask = std::vector<std::uint8_t>;

/// Otsu's threshold, or zero if the darker class is too bright to be air.
float backgroundThreshold(std::span<const float> values) {
    constexpr std::size_t bins = 1024;
    const double top = quantileOfNonZero(values, 0.999);
    if (top <= 0) {
        return 0;
    }
    std::array<double, bins> counts{};
    for (const float value : values) {
        ++counts.at(static_cast<std::size_t>(std::clamp(value / top * bins, 0.0, bins - 1.0)));
    }
    // NaN for an empty class, which then gives no threshold.
    const auto meanBin = [&](std::size_t begin, std::size_t end) {
        double count = 0;
        double total = 0;
        for (auto bin = begin; bin < end; ++bin) {
            count += counts.at(bin);
            total += counts.at(bin) * static_cast<double>(bin);
        }
        return total / count;
    };
    const std::size_t firstBright = otsuBinOf(counts) + 1;
    const bool hasAir = meanBin(0, firstBright) < 0.35 * meanBin(firstBright, bins);
    return hasAir ? static_cast<float>(static_cast<double>(firstBright) * top / bins) : 0;
}

Mask medianFiltered(const Mask& mask, const Grid& grid) {
    Mask result(mask.size());
    parallelFor(mask.size(), [&](std::size_t begin, std::size_t end) {
        for (auto index = begin; index < end; ++index) {
            const auto voxel = grid.voxelAt(index);
            int inside = 0;
            for (int near = 0; near < 27; ++near) {
                inside += mask[grid.indexOf(glm::clamp(voxel + neighbourStep(near), glm::ivec3(0), grid.shape - 1))];
            }
            result[index] = inside > 13 ? 1 : 0;
        }
    });
    return result;
}

struct Component {
    std::vector<std::size_t> voxels;
    bool touchesEdge = false;
};

/// The face-connected sets of voxels with this value.
std::vector<Component> componentsOf(Mask mask, const Grid& grid, std::uint8_t value) {
    std::vector<Component> components;
    for (std::size_t first = 0; first < mask.size(); ++first) {
        if (mask[first] != value) {
            continue;
        }
        auto& [voxels, touchesEdge] = components.emplace_back(Component{{first}});
        mask[first] = 1 - value;
        for (std::size_t next = 0; next < voxels.size(); ++next) {
            for (int face = 0; face < 6; ++face) {
                const glm::ivec3 neighbour = grid.voxelAt(voxels[next]) + faceStep(face);
                if (!grid.contains(neighbour)) {
                    touchesEdge = true;
                } else if (const auto index = grid.indexOf(neighbour); mask[index] == value) {
                    mask[index] = 1 - value;
                    voxels.push_back(index);
                }
            }
        }
    }
    return components;
}

void fill(Mask& mask, const Component& component, std::uint8_t value) {
    for (const auto voxel : component.voxels) {
        mask[voxel] = value;
    }
}

/// Those above the evened image's threshold; or nothing if it shows no background.
Mask brightVoxels(std::span<const float> image, std::span<const float> even) {
    const float threshold = backgroundThreshold(even);
    if (threshold == 0) {
        return {};
    }
    std::vector<float> background;
    for (std::size_t voxel = 0; voxel < image.size(); ++voxel) {
        if (even[voxel] <= threshold) {
            background.push_back(image[voxel]);
        }
    }
    // Noise is the same everywhere, so dividing by a weak field would lift it over the threshold.
    const float noise = std::max(1.5F * quantileOf(std::move(background), 0.5), 0.0F);
    Mask mask(image.size());
    std::ranges::transform(image, even, mask.begin(),
                           [&](float value, float evened) { return evened > threshold && value > noise; });
    return mask;
}

/// Smoothed, without small islands or holes.
Mask tidied(const Mask& rough, const Grid& grid) {
    Mask mask = medianFiltered(rough, grid);
    const auto islands = componentsOf(mask, grid, 1);
    const auto inside = std::accumulate(mask.begin(), mask.end(), std::size_t{0});
    for (const auto& island : islands) {
        if (20 * island.voxels.size() < inside) {
            fill(mask, island, 0);
        }
    }
    for (const auto& gap : componentsOf(mask, grid, 0)) {
        if (!gap.touchesEdge) {
            fill(mask, gap, 1);
        }
    }
    return mask;
}

Mask tissueIn(std::span<const float> image, std::span<const float> even, const Grid& grid) {
    Mask tissue = brightVoxels(image, even);
    if (!tissue.empty()) {
        std::ranges::transform(tissue, tidied(tissue, grid), tissue.begin(), std::bit_and());
    }
    return tissue;
}

/// Beside fluid, tissue can be as dark as air at b = 0. But once weighted it is the brighter, which air never is.
bool isOnlyFluid(const Mask& bright, std::span<const float> weighted) {
    std::array<double, 2> sums{};
    std::array<double, 2> counts{};
    for (std::size_t voxel = 0; voxel < bright.size(); ++voxel) {
        sums.at(bright[voxel]) += weighted[voxel];
        ++counts.at(bright[voxel]);
    }
    return sums[0] * counts[1] > 1.1 * sums[1] * counts[0];
}

} // namespace

std::vector<std::uint8_t> brainMask(const Volume& scan, const Shells& shells) {
    std::vector<std::vector<float>> means;
    means.reserve(shells.weighted.size() + 1);
    for (const auto& shell : shells.weighted) {
        means.push_back(meanOfFrames(scan, shell.volumes));
    }
    if (!shells.unweighted.empty()) {
        means.push_back(meanOfFrames(scan, shells.unweighted));
    }
    // Tissue is most even in a weighted shell, though a strongly weighted one can be too near the noise to show air.
    const auto clearest = std::ranges::find_if(means, [](const auto& mean) { return backgroundThreshold(mean) > 0; });
    const auto field = clearest != means.end() ? coilFieldOf(*clearest, scan.grid, tissueIn)
                                               : std::vector<float>(scan.grid.voxelCount(), 1);
    Mask mask(scan.grid.voxelCount());
    for (const auto& mean : means) {
        std::vector<float> even(mean.size());
        std::ranges::transform(mean, field, even.begin(), std::divides());
        Mask bright = brightVoxels(mean, even);
        if (&mean == &means.back() && isOnlyFluid(bright, means.front())) {
            bright.clear();
        }
        if (bright.empty() && (&mean == &means.back() || shells.unweighted.empty())) {
            std::ranges::transform(mean, std::back_inserter(bright), [](float value) { return value > 0; });
        }
        std::ranges::transform(bright, mask, mask.begin(), std::bit_or());
    }
    return tidied(mask, scan.grid);
}

} // namespace voxloom::track
