#pragma once

#include "core/base/Parameters.h"

#include <algorithm>
#include <cmath>

namespace voxloom {

/// The height of a Curve: linear between its points, and level beyond its ends.
[[nodiscard]] inline double curveAt(const Numbers& points, double x) {
    std::size_t next = 0;
    while (next < points.size() && points[next] < x) {
        next += 2;
    }
    if (next == 0 || next == points.size()) {
        return points.empty() ? 0 : std::clamp(next == 0 ? points[1] : points.back(), 0.0, 1.0);
    }
    const double share = (x - points[next - 2]) / (points[next] - points[next - 2]);
    return std::clamp(std::lerp(points[next - 1], points[next + 1], share), 0.0, 1.0);
}

} // namespace voxloom
