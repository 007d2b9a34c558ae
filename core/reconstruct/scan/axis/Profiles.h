#pragma once

#include "core/reconstruct/maths/Correction.h"
#include "core/reconstruct/scan/Projections.h"

#include <Eigen/Core>

/// Measures on projections that are averaged down to one row each, from which a scan's geometry is found.
namespace voxloom::reconstruct::profile {

using Row = Eigen::ArrayXd;
using Pair = std::array<Row, 2>;

[[nodiscard]] inline Frames framesOf(const Slab& slab) {
    return {slab.frames.data(), slab.flat.data(), slab.dark.data(), slab.shape, slab.needsLogarithm};
}

/// Each projection's mean attenuation over the sample's rows, with its shift undone, and a little smoothed.
[[nodiscard]] std::vector<Row> profilesOf(const Slab& slab, std::span<const double> shifts);

/// Linear between a row's values. Its ends repeat.
[[nodiscard]] double sampleOf(const Row& row, double column);

/// At most so many pairs of projections half a turn apart. Where the scan ends just short of that, both ends are
/// carried on to meet.
[[nodiscard]] std::vector<Pair> facingPairs(const std::function<Row(std::size_t view)>& rowOf,
                                            const std::vector<double>& angles, int most);

/// One whole projection's attenuation, row after row.
[[nodiscard]] Row wholeFrameOf(const Projections& scan, int view, int binning);

/// Whether the sample covers an edge of the detector in more than a few of the rows.
[[nodiscard]] bool isTruncated(const Slab& slab);

struct Match {
    double place;
    double mismatch;
};

/// How unlike the pairs are when one of each is mirrored about half of `twice`: 0 for equal, and 1 for unrelated.
[[nodiscard]] double mismatchOf(const std::vector<Pair>& pairs, Eigen::Index twice, double floor);
/// The mismatch of each column below which differences do not count.
[[nodiscard]] double floorOf(const std::vector<Pair>& pairs);
/// The lowest point of the parabola through the mismatches at -1, 0 and 1.
[[nodiscard]] Match lowestOf(double before, double middle, double after);
/// The place is the column about which the pairs mirror each other best.
[[nodiscard]] Match bestMirror(const std::vector<Pair>& pairs, bool isFull);

struct Sinusoid {
    double middle;
    /// Of the points from the curve, and of its middle if their errors do not cancel.
    double deviation;
    double error;
};

[[nodiscard]] Eigen::VectorXd centresOfMass(const std::vector<Row>& profiles);
/// The centre of mass runs along a sinusoid about the axis.
[[nodiscard]] Sinusoid sinusoidThrough(const Eigen::VectorXd& centres, const std::vector<double>& angles);

} // namespace voxloom::reconstruct::profile
