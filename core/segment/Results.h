#pragma once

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

} // namespace voxloom::segment
