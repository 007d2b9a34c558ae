#include "core/segment/relief/Ceiling.h"

#include "core/segment/relief/Levels.h"

#include <numeric>

namespace voxloom::segment {
namespace {

constexpr double noCeiling = std::numeric_limits<double>::infinity();

/// The objects between a quiet background and a ceiling, and the bodies above that.
struct Tiers {
    double floor = 0;
    double ceiling = 0;
    double background = 0;
    Moments dim;
    Moments bright;

    [[nodiscard]] double energyOf(const Moments& tier) const {
        return tier.squares - 2 * background * tier.sum + background * background * tier.count;
    }
};

BitGrid cellsBetween(double low, double high, Kernels& kernels, const Octave& sample,
                     DeviceArray<std::uint32_t>& words) {
    return thresholdInto(kernels, sample.view(), static_cast<float>(low), static_cast<float>(high), words);
}

/// Each way to part the sample so that the dim objects have edges, and cover a quarter as much as the bright ones or
/// more.
std::vector<Tiers> tiersOf(Device& device, Kernels& kernels, const Octave& sample) {
    const Values values = valuesOf(kernels, sample.view());
    const Classes classes = classesOf(values);
    DeviceArray<std::uint32_t> words(device);
    const auto momentsBetween = [&](double low, double high) {
        return kernels.moments(sample.view(), cellsBetween(low, high, kernels, sample, words));
    };
    std::vector<Tiers> all;
    // The sample's threshold may lie below the dim objects where the image's, with its higher peaks, does not.
    for (const double ceiling : {classes.threshold, std::lerp(classes.low, classes.high, 3.0)}) {
        const Classes dim = classesOf(values, static_cast<float>(ceiling));
        if (dim.high - dim.low <= 8 * dim.lowSpread) {
            continue;
        }
        const Tiers tiers{dim.threshold, ceiling, dim.low, momentsBetween(dim.threshold, ceiling),
                          momentsBetween(ceiling, noCeiling)};
        // At half the height a cloud covers nearly twice as much, and a nucleus a third more. Haze adds to that, but on
        // a level background.
        const double mostGrowth = dim.high - dim.low > 30 * dim.lowSpread ? 0.85 : 0.6;
        if (tiers.bright.count > 0 && 4 * tiers.dim.count >= tiers.bright.count &&
            momentsBetween(std::midpoint(dim.low, dim.threshold), dim.threshold).count < mostGrowth * tiers.dim.count) {
            all.push_back(tiers);
        }
    }
    return all;
}

/// The first level that is found, in the sample as it is or else above its local background.
std::optional<float> firstLevelIn(Octave& sample, Device& device, Kernels& kernels, double diameter,
                                  const std::function<std::optional<double>(const Tiers&)>& levelOf) {
    for (const bool isLocal : {false, true}) {
        const double background = isLocal ? sample.subtractBackground(2 * diameter) : 0;
        for (const Tiers& tiers : tiersOf(device, kernels, sample)) {
            if (const auto level = levelOf(tiers)) {
                return static_cast<float>(background + *level);
            }
        }
    }
    return std::nullopt;
}

} // namespace

std::optional<float> ceilingOf(Device& device, Kernels& kernels, Octave sample, double diameter, double leastGap) {
    const glm::ivec3 shape = sample.view().shape;
    const std::size_t cells = Grid{shape}.voxelCount();
    DeviceArray<std::uint32_t> words(device);
    DeviceArray<float> distances(device);
    DeviceArray<float> scratch(device);
    const auto measureDepthsBetween = [&](double low, double high) {
        kernels.distance(cellsBetween(low, high, kernels, sample, words), sample.cellSize(), distances.resize(cells),
                         scratch.resize(cells));
    };
    const auto meanDepthBetween = [&](double low, double high) {
        return meanOf(kernels.moments({.voxels = distances.data(), .shape = shape},
                                      cellsBetween(low, high, kernels, sample, words)));
    };
    return firstLevelIn(sample, device, kernels, diameter, [&](const Tiers& tiers) -> std::optional<double> {
        measureDepthsBetween(tiers.floor, noCeiling);
        const double depth = meanDepthBetween(tiers.floor, tiers.ceiling);
        const double brightSize = std::max(meanDepthBetween(tiers.ceiling, noCeiling) / depth, 1.0);
        // In cells of a sixth of its diameter, a disc is on average a quarter of that deep, and a tissue is thicker.
        if (tiers.dim.count * brightSize * brightSize < 3 * tiers.bright.count || depth >= 0.4 * diameter) {
            return std::nullopt;
        }
        // A cytoplasm or a halo lies around the bright bodies.
        measureDepthsBetween(-noCeiling, tiers.ceiling);
        return meanDepthBetween(tiers.floor, tiers.ceiling) > leastGap * diameter ? std::optional(tiers.ceiling)
                                                                                  : std::nullopt;
    });
}

std::optional<float> outshoneLevelOf(Device& device, Kernels& kernels, Octave sample, double diameter) {
    return firstLevelIn(sample, device, kernels, diameter, [](const Tiers& tiers) {
        return tiers.energyOf(tiers.dim) < 2 * tiers.energyOf(tiers.bright) ? std::optional(meanOf(tiers.dim))
                                                                            : std::nullopt;
    });
}

} // namespace voxloom::segment
