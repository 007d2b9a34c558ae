#pragma once

#include "core/reconstruct/Streaming.h"
#include "tests/support/engine/Engine.h"

// Phantoms whose projections are known exactly. Places are in pixels from the axis, with y down.

namespace voxloom::test {

struct Ellipse {
    double value;
    glm::dvec2 halfAxes;
    glm::dvec2 centre{0};
    double degrees = 0;
    /// A Gaussian, whose standard deviations are the half axes.
    bool isSoft = false;
};
using Ellipses = std::vector<Ellipse>;

/// Shepp and Logan's head (IEEE Trans. Nucl. Sci. 1974), within this radius.
[[nodiscard]] Ellipses sheppLogan(double radius);
[[nodiscard]] Ellipses softBlobs(double radius);
[[nodiscard]] double valueAt(const Ellipses& phantom, glm::dvec2 place);
/// The line integral at a distance from the axis.
[[nodiscard]] double projected(const Ellipses& phantom, double degrees, double across);

[[nodiscard]] Numbers evenAngles(int count, double step, double first = 0);
/// One page, with a row for each angle. The axis lies on `centre`, and any shift of that projection.
[[nodiscard]] Volume sinogramOf(const Ellipses& phantom, int width, const Numbers& degrees, double centre,
                                const Numbers& shifts = {});

struct Sphere {
    glm::dvec3 centre;
    double radius;
    double value;
};
using Spheres = std::vector<Sphere>;

/// A large one with smaller ones in it, within this radius.
[[nodiscard]] Spheres nestedSpheres(double radius);
[[nodiscard]] double valueAt(const Spheres& phantom, glm::dvec3 place);

/// Lengths are in pixels at the axis.
struct Scanner {
    glm::ivec2 detector;
    Numbers degrees;
    /// From the source to the axis.
    double distance = 1e9;
    /// Where the central ray falls, from the detector's middle.
    glm::dvec2 offset{0};
    double tiltDegrees = 0;
    /// Of each projection; or empty.
    std::vector<glm::dvec2> moves;

    /// For a source 100 mm from the axis, and a magnification of 4.
    [[nodiscard]] Settings settings() const;
    [[nodiscard]] Volume scan(const Spheres& phantom) const;
    /// The relative L2 difference from the phantom, away from its surfaces, of the slices within a height.
    [[nodiscard]] double errorOf(const Volume& volume, const Spheres& phantom, double height) const;
};

/// The relative L2 difference of a slice from `expected(place)`, within a radius of its middle voxel.
[[nodiscard]] double errorOf(const Volume& volume, const std::function<double(glm::dvec2)>& expected, double radius,
                             int slice = 0);
/// Over all voxels.
[[nodiscard]] double differenceOf(const Volume& volume, const Volume& reference);

struct Reconstructed {
    Volume volume;
    reconstruct::Plan plan;
};
[[nodiscard]] Reconstructed reconstructOn(Engine& engine, const Path& scan, const Settings& settings = {},
                                          reconstruct::Shown shown = reconstruct::Shown::Volume,
                                          std::optional<double> budget = {});

} // namespace voxloom::test
