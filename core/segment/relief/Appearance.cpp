#include "core/segment/relief/Appearance.h"

#include "core/segment/relief/Ceiling.h"
#include "core/segment/relief/Diameter.h"
#include "core/segment/relief/Levels.h"

#include <numbers>

namespace voxloom::segment {
namespace {

/// In a close crop of one bright blob, what is dark lies along the edges.
bool isFilledByBrightBlob(Device& device, Kernels& kernels, const Sampler& sampler, const Grid& grid) {
    const Sampling sampling = samplingOf(grid, widestSigmaIn(grid) / 8, 0);
    sampler.expect({&sampling, 1});
    const std::size_t count = Grid{sampling.shape()}.voxelCount();
    DeviceArray<float> cells(device);
    DeviceArray<std::uint32_t> words(device);
    DeviceArray<Index> scratch(device);
    const ImageView sample{.voxels = cells.resize(count), .shape = sampling.shape()};
    sampler.sample(sampling, cells.data());
    const auto threshold = static_cast<float>(classesOf(valuesOf(kernels, sample)).threshold);
    const BitGrid bright = thresholdInto(kernels, sample, threshold, infinity, words);
    const double finite = kernels.moments(sample, {}).count;
    const auto darkCells = [&] { return finite - kernels.moments(sample, bright).count; };
    const double beforeFilling = darkCells();
    Index* halves = scratch.resize(2 * count);
    kernels.fillHoles(bright, true, static_cast<Index>(count), {}, halves, halves + count);
    const glm::dvec3 sides = glm::dvec3(grid.shape) * grid.spacing();
    return darkCells() > 0.7 * beforeFilling &&
           blobSizeOf(device, kernels, sampler, grid, false, ignoreProgress).value_or(BlobSize()).diameter >
               0.45 * std::min(sides.x, sides.y);
}

constexpr double clearBias = 0.05;

double brightBiasOver(int octaves, Device& device, Kernels& kernels, const Sampler& sampler, const Grid& grid) {
    double bias = 0;
    for (int octave = 0; octave < octaves; ++octave) {
        const double cell = pixelOf(grid) * std::exp2(octave);
        bias += Octave(device, kernels, sampler, grid, cell).brightBiasAt(Octave::finest * cell) / octaves;
    }
    return bias;
}

} // namespace

Clipping clippingOf(Device& device, Kernels& kernels, const Sampler& sampler, const Grid& grid) {
    const int octaves = expectOctaves(sampler, grid);
    Octave finest(device, kernels, sampler, grid, pixelOf(grid));
    const Moments all = kernels.moments(finest.view(), {});
    Clipping rest = finest.rangeOfLines();
    const auto hasOutliers = [&] {
        return rest.high > rest.low && std::max(all.max - rest.high, rest.low - all.min) > 2 * (rest.high - rest.low);
    };
    // The finest sample of a large image may miss its objects.
    for (int octave = 1; octave < octaves && hasOutliers(); ++octave) {
        const Clipping own = Octave(device, kernels, sampler, grid, pixelOf(grid) * std::exp2(octave)).rangeOfLines();
        rest = {std::min(rest.low, own.low), std::max(rest.high, own.high)};
    }
    const float room = (rest.high - rest.low) / 2;
    return hasOutliers() ? Clipping{rest.low - room, rest.high + room} : Clipping();
}

bool hasDarkBlobs(Device& device, Kernels& kernels, const Sampler& sampler, const Grid& grid) {
    const int octaves = std::min(expectOctaves(sampler, grid), 5);
    // The seams between crowded bright blobs are dark detail too. But dark blobs lie on a bright background.
    if (Octave(device, kernels, sampler, grid, pixelOf(grid) * std::min(octaves, 2)).brightShare() < 0.7) {
        return false;
    }
    return brightBiasOver(octaves, device, kernels, sampler, grid) < -clearBias &&
           !isFilledByBrightBlob(device, kernels, sampler, grid);
}

std::optional<bool> hasDarkWalls(Device& device, Kernels& kernels, const Sampler& sampler, const Grid& grid) {
    const double bias = brightBiasOver(std::min(expectOctaves(sampler, grid), 2), device, kernels, sampler, grid);
    if (bias > clearBias) {
        return false;
    }
    // Small cells between bright walls are dark detail too. But dark walls lie among bright cells.
    Octave finest(device, kernels, sampler, grid, pixelOf(grid));
    if (finest.brightShare() >= 0.5) {
        return bias < -clearBias ? std::optional(true) : std::nullopt;
    }
    if (bias >= -clearBias) {
        return false;
    }
    // Uneven light can leave most of those under one threshold.
    const glm::dvec3 sides = glm::dvec3(grid.shape) * grid.spacing();
    finest.subtractBackground(std::min(sides.x, sides.y) / 8);
    return finest.brightShare() >= 0.5;
}

bool showsOnlyNoise(Device& device, Kernels& kernels, const Sampler& sampler, const Grid& grid, double diameter,
                    const Progress& progress) {
    const double sigma = diameter / 3;
    const double cell = sigma / 2 / Octave::finest;
    sampler.expect(std::array{samplingOf(grid, cell, Octave::margin)});
    Octave sample(device, kernels, sampler, grid, cell);
    // White noise falls with the root of the number of voxels that a Gaussian takes its mean of.
    const auto voxelsUnder = [&](double any) {
        const glm::dvec3 sides =
            glm::clamp(2 * std::sqrt(std::numbers::pi) * any / grid.spacing(), glm::dvec3(1), glm::dvec3(grid.shape));
        return sides.x * sides.y * sides.z;
    };
    const double fall = std::sqrt(voxelsUnder(sigma / 2) / voxelsUnder(sigma));
    return sample.energyAt(sigma) < 1.2 * fall * sample.energyAt(sigma / 2) && sample.crestAt(sigma) < 6.5 &&
           !blobSizeOf(device, kernels, sampler, grid, false, progress);
}

Texture textureOf(Device& device, Kernels& kernels, const Sampler& sampler, const Grid& grid, double diameter,
                  bool areWalls, bool areDark) {
    // Walls are themselves fine detail.
    const double coarse = diameter / (areWalls ? 12 : 3);
    const double fine = coarse / 4.5;
    sampler.expect(
        std::array{samplingOf(grid, coarse / 2, Octave::margin), samplingOf(grid, fine / 2, Octave::margin)});
    Texture texture;
    double reference = 0;
    {
        Octave sample(device, kernels, sampler, grid, coarse / 2);
        reference = sample.energyAt(coarse);
        texture.ceiling = areWalls || areDark
                              ? infinity
                              : ceilingOf(device, kernels, std::move(sample), diameter, 1.5).value_or(infinity);
    }
    texture.roughness = reference > 0 ? Octave(device, kernels, sampler, grid, fine / 2).energyAt(fine) / reference : 0;
    return texture;
}

} // namespace voxloom::segment
