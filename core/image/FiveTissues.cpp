#include "core/image/FiveTissues.h"

#include "core/base/Text.h"

#include <algorithm>

namespace voxloom {
namespace {

/// By the numbers of FreeSurferColorLUT.txt. The hippocampus and the amygdala count as cortex, as in MRtrix3.
Tissue tissueOfFreeSurferLabel(long label) {
    const auto isAny = [&](std::initializer_list<long> labels) { return std::ranges::count(labels, label) > 0; };
    const auto isWithin = [&](long first, long last) { return label >= first && label <= last; };
    if (isAny({3, 42, 8, 47, 17, 53, 18, 54}) || isWithin(1000, 2999) || isWithin(11100, 12175)) {
        return Tissue::Cortex;
    }
    if (isWithin(9, 13) || isWithin(48, 52) || isAny({26, 58})) {
        return Tissue::DeepGrey;
    }
    if (isAny({2, 41, 7, 46, 16, 28, 60, 85, 192}) || isWithin(250, 255) || isWithin(3000, 5002)) {
        return Tissue::White;
    }
    if (isAny({4, 43, 5, 44, 14, 15, 24, 30, 62, 31, 63, 72})) {
        return Tissue::Fluid;
    }
    return isAny({25, 57}) || isWithin(77, 82) ? Tissue::Lesion : Tissue::Outside;
}

Tissue tissueOfFastLabel(long label) {
    return std::array{Tissue::Outside, Tissue::Fluid, Tissue::Cortex, Tissue::White}.at(std::max(label, 0L));
}

void requireShares(const Volume& image, const Path& name) {
    if (const auto [least, greatest, sum] = statisticsOf(image); least < -0.1 || greatest > 1.1) {
        throw InputError(name, "has values from " + numberText(least, 4) + " to " + numberText(greatest, 4) +
                                   ", but a five-tissue image has shares from 0 to 1.");
    }
}

} // namespace

VolumePtr fiveTissuesOf(const VolumePtr& image, const Path& name) {
    if (image->frames == tissueCount) {
        requireShares(*image, name);
        return image;
    }
    if (image->frames != 1) {
        throw InputError(name, "has " + std::to_string(image->frames) + " volumes, but a tissue map has one or five.");
    }
    const auto values = image->frame();
    const float highest = std::ranges::max(values);
    auto result = std::make_shared<Volume>(Volume::zeros(image->grid, tissueCount));
    const auto shareOf = [&](Tissue tissue, std::size_t voxel) -> float& {
        return result->stored<float>()[static_cast<std::size_t>(tissue) * values.size() + voxel];
    };
    std::array<double, tissueCount + 1> counts{};
    for (std::size_t voxel = 0; voxel < values.size(); ++voxel) {
        if (highest < 1.5F) {
            shareOf(Tissue::White, voxel) = std::clamp(values[voxel], 0.0F, 1.0F);
            shareOf(Tissue::Cortex, voxel) = 1 - shareOf(Tissue::White, voxel);
        } else if (const long label = std::lround(std::clamp(values[voxel], 0.0F, 1e9F)); label != 0) {
            const Tissue tissue = highest < 3.5F ? tissueOfFastLabel(label) : tissueOfFreeSurferLabel(label);
            ++counts.at(static_cast<std::size_t>(tissue));
            if (tissue != Tissue::Outside) {
                shareOf(tissue, voxel) = 1;
            }
        }
    }
    if (counts.back() > 0.2 * (counts[0] + counts[2])) {
        throw InputError(name, "is no tissue map: its values are not FreeSurfer's labels, FAST's, or probabilities.");
    }
    return result;
}

} // namespace voxloom
