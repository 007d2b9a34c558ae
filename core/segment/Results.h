#pragma once

#include "core/Backend.h"
#include "core/data/Labels.h"
#include "core/segment/Kernels.h"

#include <map>

namespace voxloom::segment {

[[nodiscard]] LabelRow rowOf(const RegionSums& sums, double valueScale, const Grid& grid);

struct NamedPoint {
    glm::dvec3 point;
    std::string name;
};
/// To and from the value of the `names` parameter. Reading throws InputError.
[[nodiscard]] std::vector<NamedPoint> namesIn(const std::string& text);
[[nodiscard]] std::string namesText(std::span<const NamedPoint> names);

struct ScaledSums {
    /// For each region, and for the background.
    std::vector<RegionSums> sums;
    double valueScale = 1;
};
[[nodiscard]] ScaledSums sumsOf(const Backend& backend, LabelView labels, const BasinLook* looks,
                                const ImageView& values, Index regions);

} // namespace voxloom::segment
