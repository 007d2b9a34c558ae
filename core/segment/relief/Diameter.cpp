#include "core/segment/relief/Diameter.h"

#include "core/base/Units.h"
#include "core/compute/HostRunner.h"
#include "core/segment/relief/Ceiling.h"
#include "core/segment/relief/LocalContrast.h"

#include <glm/ext/matrix_transform.hpp>

namespace voxloom::segment {
namespace {

constexpr int scalesInOctave = 3;

struct Scale {
    double sigma = 0;

    double energy = 0;
    /// The same, times whatever makes it agree with the coarser sample where the two have a scale in common.
    double chained = 0;
};

/// The mean of the scales around a peak, each by how near it comes to that.
double sigmaAround(std::span<const Scale> scales, std::size_t peak) {
    const auto excess = [&](std::size_t scale) { return scales[scale].chained - 0.85 * scales[peak].chained; };
    const auto belongs = [&](std::size_t scale, std::size_t inner) {
        return scale < scales.size() && excess(scale) > 0 && scales[scale].chained <= scales[inner].chained;
    };
    std::size_t first = peak;
    std::size_t last = peak;
    for (; belongs(first - 1, first); --first) {
    }
    for (; belongs(last + 1, last); ++last) {
    }
    double weights = 0;
    double sum = 0;
    for (std::size_t scale = first; scale <= last; ++scale) {
        weights += excess(scale);
        sum += excess(scale) * std::log(scales[scale].sigma);
    }
    return weights > 0 ? std::exp(sum / weights) : scales[peak].sigma;
}

/// A cluster of the objects has its peak after theirs. White noise has none: its energy halves with each octave, or
/// falls faster.
std::optional<std::size_t> firstPeakOf(std::span<const Scale> scales) {
    std::size_t first = 0;
    if (scales.size() > scalesInOctave && scales[scalesInOctave].chained < 0.6 * scales[0].chained) {
        for (; first + 1 < scales.size() && scales[first + 1].chained < scales[first].chained; ++first) {
        }
    }
    const std::size_t highest = std::ranges::max_element(scales.subspan(first), {}, &Scale::energy) - scales.begin();
    if (first > 0 && scales[highest].chained < 1.2 * scales[first].chained) {
        return std::nullopt;
    }
    std::size_t best = 0;
    for (std::size_t scale = first + 1; scale < scales.size(); ++scale) {
        if (scales[scale].chained > scales[scale - 1].chained &&
            (best == 0 || scales[scale].chained > scales[best].chained)) {
            best = scales[scale].energy > 0.4 * scales[highest].energy ? scale : 0;
        } else if (best > 0 && scales[scale].chained < 0.95 * scales[best].chained) {
            break;
        }
    }
    return best > 0 ? best : highest;
}

/// The mean square depth of a ball is a tenth of its radius's square, and that of a disc a sixth.
double diameterOfDepths(const Moments& depths, glm::dvec3 cell, bool isFlat) {
    // Distances are between cells' centres.
    const double inset = std::min(cell.x, cell.y) / 2;
    const double square = depths.squares / std::max(depths.count, 1.0) - 2 * inset * meanOf(depths) + inset * inset;
    return 2 * std::sqrt(std::max(square, 0.0) * (isFlat ? 6 : 10));
}

/// The voxels of a mask that see no edge of their slice along x or y through it; or all, if each does.
std::vector<std::uint32_t> enclosedAmong(std::vector<std::uint32_t> words, glm::ivec3 shape) {
    std::vector<std::uint32_t> enclosed = words;
    const BitGrid inside{words.data(), shape};
    HostRunner::each(shape.z, [&](std::uint32_t slice) {
        for (int side = 0; side < 4; ++side) {
            const int axis = side / 2;
            const int step = side % 2 == 0 ? 1 : -1;
            for (int line = 0; line < shape[1 - axis]; ++line) {
                glm::ivec3 voxel(line, line, slice);
                for (voxel[axis] = step > 0 ? 0 : shape[axis] - 1; isVoxelOf(voxel, shape) && inside.has(voxel);
                     voxel[axis] += step) {
                    enclosed[inside.wordOf(voxel)] &= ~BitGrid::bitOf(voxel);
                }
            }
        }
    });
    return std::ranges::max(enclosed) != 0 ? enclosed : words;
}

/// What is measured: objects in all directions, those within slices, or the cells between walls.
enum class Solids : std::uint8_t { Bodies, Sections, Cells };

/// Noise breaks objects up, so each round smooths as much as the size from the last allows.
class ThicknessRounds {
public:
    static constexpr int count = 3;

    ThicknessRounds(Device& device, Kernels& kernels, const Sampler& sampler, const Grid& grid, bool isDark,
                    Solids solids)
        : kernels_(&kernels), sampler_(&sampler), grid_(grid), isDark_(isDark), solids_(solids),
          local_(device, kernels), cells_(device), scratch_(device), words_(device) {}

    /// With `isLocal`, walls are told by their contrast with their surroundings, and not by one threshold.
    double after(double earlier, bool isLocal) {
        const Sampling sampling = samplingOf(grid_, std::max(pixelOf(grid_), earlier / 24), 0);
        const glm::dvec3 size = grid_.spacing() * glm::dvec3(sampling.bin);
        const Grid coarse{sampling.shape(), glm::scale(glm::dmat4(1), size)};
        ImageView sample{.voxels = cells_.resize(coarse.voxelCount()), .shape = coarse.shape};
        sampler_->expect({&sampling, 1});
        sampler_->sample(sampling, cells_.data());
        sample = blurInto(*kernels_, sample, std::max(pixelOf(grid_), earlier / 20) / size, cells_, scratch_);
        BitGrid inside;
        if (isLocal) {
            local_.measure(sample, coarse, {}, !isDark_, earlier, scratch_.data());
            inside =
                thresholdInto(*kernels_, {.voxels = scratch_.data(), .shape = sample.shape}, -infinity, 0.5F, words_);
        } else {
            const auto level = static_cast<float>(classesOf(valuesOf(*kernels_, sample)).threshold);
            inside = thresholdInto(*kernels_, sample, isDark_ ? -infinity : level, isDark_ ? level : infinity, words_);
        }
        const bool isInSlices = solids_ == Solids::Sections;
        const double across = isInSlices ? size.x * coarse.shape.x + size.y * coarse.shape.y : size.z;
        kernels_->distance(inside, {size.x, size.y, across}, cells_.data(), scratch_.data());
        const auto diameterWithin = [&] {
            return diameterOfDepths(kernels_->moments(sample, inside), size, isInSlices || grid_.shape.z == 1);
        };
        const double diameter = std::min(diameterWithin(), glm::length(glm::dvec3(grid_.shape) * grid_.spacing()));
        if (solids_ != Solids::Cells) {
            return diameter;
        }
        inside.words = words_.assign(enclosedAmong(words_.toHost(), inside.shape));
        // The enclosed cells are the smaller ones, but not by half. Beyond that, empty space has been measured.
        const double enclosed = diameterWithin();
        return diameter > 2 * enclosed ? enclosed : diameter;
    }

private:
    Kernels* kernels_;
    const Sampler* sampler_;
    Grid grid_;
    bool isDark_;
    Solids solids_;
    LocalContrast local_;
    DeviceArray<float> cells_;
    DeviceArray<float> scratch_;
    DeviceArray<std::uint32_t> words_;
};

/// Smaller bodies may be parts of a nucleus or of a cytoplasm.
double largestSpeckleIn(const Grid& grid) {
    return std::max(12 * pixelOf(grid), 4e-6 / metresIn(grid.unit).value_or(infinity));
}

/// The peak of a small colony can hide that of its nuclei, which then only raise the energy below it. They are as thick
/// as they show at Otsu's threshold, if that is about a scale with such energy and they are smooth within.
double diameterInColonies(double ofPeak, std::span<const Scale> scales, const Grid& grid, ThicknessRounds& rounds) {
    const auto energyAt = [&](double diameter) {
        return std::ranges::min(scales, {},
                                [&](const Scale& scale) { return std::abs(std::log(3 * scale.sigma / diameter)); })
            .energy;
    };
    // For single nuclei the peak gives up to this times their thickness.
    constexpr double oblong = 1.55;
    // The outline of a solid body alone has an energy that goes with the root of the scale.
    const auto mayHaveNuclei = [&](double diameter) {
        return diameter > largestSpeckleIn(grid) && oblong * diameter < ofPeak &&
               energyAt(diameter) > std::min(std::sqrt(diameter / ofPeak), 0.75) * energyAt(ofPeak) &&
               energyAt(diameter / 4) < 0.8 * energyAt(diameter);
    };
    if (std::ranges::none_of(
            scales, [&](const Scale& scale) { return 5.5 * scale.sigma < ofPeak && mayHaveNuclei(3 * scale.sigma); })) {
        return ofPeak;
    }
    double thickness = 0;
    for (int round = 0; round < ThicknessRounds::count; ++round) {
        thickness = rounds.after(thickness, false);
    }
    // The further the peak is beyond that, the less it counts.
    const double factor = std::max(1.0, oblong * oblong * thickness / ofPeak);
    return mayHaveNuclei(thickness) ? factor * thickness : ofPeak;
}

/// Of the samples that `expectOctaves` names, the coarsest whose cells are no larger than this.
Octave octaveWithin(double cell, Device& device, Kernels& kernels, const Sampler& sampler, const Grid& grid) {
    const double octave = std::max(std::floor(std::log2(cell / pixelOf(grid))), 0.0);
    return {device, kernels, sampler, grid, pixelOf(grid) * std::exp2(octave)};
}

/// From the finest on. The sampler is left with all octaves expected.
std::vector<Scale> scalesOf(Device& device, Kernels& kernels, const Sampler& sampler, const Grid& grid,
                            const Progress& progress) {
    const double widest = widestSigmaIn(grid);
    const int octaves = expectOctaves(sampler, grid);
    std::vector<Scale> scales;
    for (int octave = octaves - 1; octave >= 0; --octave) {
        progress("Estimating the diameter", 1 - (octave + 1.0) / octaves);
        const double cell = pixelOf(grid) * std::exp2(octave);
        Octave sample(device, kernels, sampler, grid, cell);
        double factor = 1;
        for (int step = scalesInOctave; step >= 0; --step) {
            const double sigma = Octave::finest * cell * std::exp2(1.0 * step / scalesInOctave);
            const double energy = sample.energyAt(sigma);
            if (step == scalesInOctave && !scales.empty()) {
                factor = energy > 0 ? scales.back().chained / energy : 1;
            } else if (sigma <= widest || (octave == 0 && step == 0)) {
                scales.push_back({sigma, energy, factor * energy});
            }
        }
    }
    std::ranges::reverse(scales);
    return scales;
}

struct Peak {
    /// Those that it was chosen from.
    std::vector<Scale> scales;
    std::size_t index = 0;

    /// The energy of a disc or a ball peaks at a sigma of about a third of its diameter.
    [[nodiscard]] double diameter() const { return 3 * sigmaAround(scales, index); }
};

std::optional<Peak> peakOf(std::vector<Scale> scales) {
    const auto index = firstPeakOf(scales);
    return index ? std::optional(Peak{std::move(scales), *index}) : std::nullopt;
}

/// The objects within a body, if they are no specks and have this share of the energy at their scale. The body's
/// outline has an energy that goes with the root of the scale, on which they make only a shoulder.
std::optional<Peak> shoulderOf(const Peak& body, double leastShare, const Grid& grid) {
    const std::span scales(body.scales);
    const auto slopeOf = [](const Scale& scale) { return scale.chained * scale.chained / scale.sigma; };
    const std::size_t first = body.index - std::min<std::size_t>(body.index, 3 * scalesInOctave);
    const auto around = scales.subspan(first, body.index + 1 - first);
    const auto ofOutline = std::ranges::min_element(around, {}, slopeOf);
    std::vector<Scale> rest(scales.data(), &*ofOutline + 1);
    for (Scale& scale : rest) {
        const double share = scale.chained > 0 ? std::sqrt(std::max(1 - slopeOf(*ofOutline) / slopeOf(scale), 0.0)) : 0;
        scale.energy *= share;
        scale.chained *= share;
    }
    const auto peak = peakOf(std::move(rest));
    return peak && peak->scales[peak->index].chained > leastShare * scales[peak->index].chained &&
                   peak->diameter() > largestSpeckleIn(grid)
               ? peak
               : std::nullopt;
}

std::optional<double> nucleiWithin(const Peak& bodies, double diameter, const Grid& grid) {
    const double widestNucleus = 40e-6 / metresIn(grid.unit).value_or(infinity);
    const auto inner = diameter > widestNucleus ? shoulderOf(bodies, 0.5, grid) : std::nullopt;
    return inner && inner->diameter() < widestNucleus ? std::optional(inner->diameter()) : std::nullopt;
}

/// Passes over what has the field's own size: uneven light, which has no edge, and a tissue full of nuclei.
std::optional<Peak> peakAmong(std::vector<Scale> scales, Device& device, Kernels& kernels, const Sampler& sampler,
                              const Grid& grid) {
    auto peak = peakOf(scales);
    if (!peak) {
        return std::nullopt;
    }
    const glm::dvec3 sides = glm::dvec3(grid.shape) * grid.spacing();
    // A smaller field may be a crop of one nucleus.
    const double diameter = peak->diameter();
    if (diameter < std::max(std::min(sides.x, sides.y) / 2, 100 * pixelOf(grid))) {
        return peak;
    }
    if (!octaveWithin(diameter / 24, device, kernels, sampler, grid).isSloping()) {
        // The chromatin of one nucleus is fewer spots across, or has less of the energy.
        const auto nuclei = shoulderOf(*peak, 0.7, grid);
        return nuclei && 8 * nuclei->diameter() < diameter ? nuclei : peak;
    }
    std::size_t trough = peak->index;
    for (; trough > 0 && scales[trough - 1].chained < scales[trough].chained; --trough) {
    }
    scales.resize(trough + 1);
    peak = peakOf(std::move(scales));
    return peak && peak->index > 0 ? peak : std::nullopt;
}

} // namespace

std::optional<BlobSize> blobSizeOf(Device& device, Kernels& kernels, const Sampler& sampler, const Grid& grid,
                                   bool isDark, const Progress& progress) {
    const auto peakIn = [&](const Sampler& image) {
        return peakAmong(scalesOf(device, kernels, image, grid, progress), device, kernels, sampler, grid);
    };
    const auto peak = peakIn(sampler);
    if (!peak) {
        return std::nullopt;
    }
    const double ofPeak = peak->diameter();
    const auto sampleFor = [&](double size) { return octaveWithin(size / 6, device, kernels, sampler, grid); };
    if (const auto level = isDark ? std::nullopt : outshoneLevelOf(device, kernels, sampleFor(ofPeak / 2), ofPeak)) {
        const auto dim = peakIn(clippedAt(*level, device, kernels, sampler));
        if (const double ofDim = dim ? dim->diameter() : 0; dim && ofDim > largestSpeckleIn(grid) &&
                                                            1.5 * ofDim < ofPeak &&
                                                            ceilingOf(device, kernels, sampleFor(ofDim), ofDim, 0.75)) {
            return BlobSize{ofDim, nucleiWithin(*dim, ofDim, grid)};
        }
    }
    ThicknessRounds rounds(device, kernels, sampler, grid, isDark, Solids::Sections);
    const double diameter = diameterInColonies(ofPeak, peak->scales, grid, rounds);
    return BlobSize{diameter, nucleiWithin(*peak, diameter, grid)};
}

std::optional<double> thicknessOf(Device& device, Kernels& kernels, const Sampler& sampler, const Grid& grid,
                                  bool isDark, bool hasWalls, const Progress& progress) {
    ThicknessRounds rounds(device, kernels, sampler, grid, isDark, hasWalls ? Solids::Cells : Solids::Bodies);
    constexpr int roundsEach = ThicknessRounds::count;
    const auto repeat = [&](double diameter, bool isLocal) {
        for (int round = 0; round < roundsEach; ++round) {
            progress("Estimating the diameter",
                     (round + (isLocal ? roundsEach : 0)) / (hasWalls ? 2.0 : 1.0) / roundsEach);
            diameter = std::max(rounds.after(diameter, isLocal), 2 * pixelOf(grid));
        }
        return diameter;
    };
    const double diameter = repeat(0, false);
    if (!hasWalls) {
        return diameter;
    }
    // Local contrast also takes some specks for walls. But where it gives under half, one threshold has only divided
    // the bright parts of a tissue from its dim ones.
    const double local = repeat(diameter, true);
    const bool isUneven = local < diameter / 2;
    const double chosen = isUneven ? local : diameter;
    // Less is the size of the noise's specks, which local contrast brings out more.
    const bool isOfSpecks = chosen < (isUneven ? 8 : 5) * pixelOf(grid);
    const glm::dvec3 sides = glm::dvec3(grid.shape) * grid.spacing();
    return isOfSpecks || chosen > std::max({sides.x, sides.y, sides.z}) ? std::nullopt : std::optional(chosen);
}

} // namespace voxloom::segment
