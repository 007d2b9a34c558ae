#pragma once

#include "core/base/Grid.h"

#include <vector>

namespace voxloom::reconstruct {

/// Some detector rows of every projection, binned, on the host.
struct Slab {
    /// Columns, rows and projections.
    glm::ivec3 shape{0};
    int firstRow = 0;
    std::vector<float> frames;
    /// One frame each. Transmission is (value - dark) / (flat - dark).
    std::vector<float> flat;
    std::vector<float> dark;
    /// False for values that are attenuation already.
    bool needsLogarithm = true;

    [[nodiscard]] double middleRow() const { return firstRow + (shape.y - 1) / 2.0; }
};

[[nodiscard]] inline std::size_t footprint(const Slab& slab) {
    return slab.frames.size() * sizeof(float);
}

} // namespace voxloom::reconstruct
