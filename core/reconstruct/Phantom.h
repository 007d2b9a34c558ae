#pragma once

#include "core/io/projections/ProjectionFile.h"

namespace voxloom::reconstruct {

/// The name by which the demo is opened like a file.
inline constexpr const char* demoScanPath = "demo:reconstruct";
inline constexpr double demoCentre = 102.4;

/// In pixels: x and y from the axis, and z from the first row.
struct Grain {
    glm::dvec3 centre;
    double radius;
};

[[nodiscard]] std::vector<Grain> demoGrains();
/// Those grains in a faint rod, as counts with noise, with flats and darks, and with columns whose gain drifts after
/// the flats were taken.
[[nodiscard]] io::ProjectionFile makeDemoScan();

} // namespace voxloom::reconstruct
