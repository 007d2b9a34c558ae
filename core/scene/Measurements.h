#pragma once

#include "core/base/Parameters.h"
#include "core/data/Volume.h"

// What is measured by hand in the views, and kept in their settings.

namespace voxloom {

struct NamedPoint {
    std::string name;
    glm::dvec3 position{0};
};

[[nodiscard]] std::vector<NamedPoint> namedPointsOf(const Parameters& view);
void setNamedPoints(Parameters& view, std::span<const NamedPoint> points);
/// At the second of three points, in degrees.
[[nodiscard]] double angleAmong(std::span<const glm::dvec3> points);
/// A row for each named point, the ruler and the angle.
[[nodiscard]] std::string measurementsCsv(const Parameters& view, const std::string& unit);

/// An image's values at even steps from one point to another.
struct LineProfile {
    std::vector<glm::dvec3> places;
    /// Interpolated linearly, and NaN outside the image.
    std::vector<double> values;

    [[nodiscard]] std::string csv() const;
};

/// With steps of at most a voxel, but no more than 4,000. `valueAt` reads a voxel of the grid.
[[nodiscard]] LineProfile lineProfileOf(const Grid& grid, glm::dvec3 from, glm::dvec3 to,
                                        const std::function<double(glm::ivec3)>& valueAt);

/// In the unit that needs the fewest zeros, as in 100 mm for 100000 µm.
[[nodiscard]] std::string lengthWithUnit(double length, const std::string& unit, int digits);

} // namespace voxloom
