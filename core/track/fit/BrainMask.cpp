#include "core/track/fit/BrainMask.h"

#include "core/base/Parallel.h"
#include "core/image/Summary.h"
#include "core/track/fit/Support.h"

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
                inside += mask[grid.indexOf(glm::clamp(voxel + glm::ivec3(near % 3, near / 3 % 3, near / 9) - 1,
                                                       glm::ivec3(0), grid.shape - 1))];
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
                auto neighbour = grid.voxelAt(voxels[next]);
                neighbour[face / 2] += face % 2 * 2 - 1;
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

} // namespace

std::vector<std::uint8_t> brainMask(const Volume& scan, const Shells& shells) {
    Mask mask(scan.grid.voxelCount());
    const auto include = [&](const std::vector<int>& volumes) {
        if (volumes.empty()) {
            return;
        }
        const auto mean = meanOfFrames(scan, volumes);
        const float threshold = backgroundThreshold(mean);
        // A strongly weighted shell can be so near the noise that it shows no background.
        if (threshold > 0 || &volumes == &shells.unweighted || shells.unweighted.empty()) {
            std::ranges::transform(mask, mean, mask.begin(),
                                   [&](std::uint8_t inside, float value) { return inside != 0 || value > threshold; });
        }
    };
    include(shells.unweighted);
    for (const auto& shell : shells.weighted) {
        include(shell.volumes);
    }

    mask = medianFiltered(mask, scan.grid);
    const auto islands = componentsOf(mask, scan.grid, 1);
    const auto inside = std::accumulate(mask.begin(), mask.end(), std::size_t{0});
    for (const auto& island : islands) {
        if (20 * island.voxels.size() < inside) {
            fill(mask, island, 0);
        }
    }
    for (const auto& gap : componentsOf(mask, scan.grid, 0)) {
        if (!gap.touchesEdge) {
            fill(mask, gap, 1);
        }
    }
    return mask;
}

} // namespace voxloom::track
