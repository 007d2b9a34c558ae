#include "core/reconstruct/scan/TiltSeries.h"

#include "core/data/Volume.h"
#include "core/reconstruct/scan/axis/Profiles.h"

#include <Eigen/Core>

#include <algorithm>
#include <numeric>

namespace voxloom::reconstruct {
namespace {

using Profile = Eigen::ArrayXf;

/// A frame with a column for each of its rows, and zero for what is not finite.
Eigen::ArrayXXf frameOf(const Slab& slab, std::size_t number) {
    const Eigen::Map<const Eigen::ArrayXXf> frame(&slab.frames[number * slab.flat.size()], slab.shape.x, slab.shape.y);
    return frame.isFinite().select(frame, 0);
}

/// With no mean, and a length of one unless it is flat.
Profile normalised(const Profile& profile) {
    return (profile - profile.mean()).matrix().normalized();
}

/// The mean shape of the frames' means across the detector, or of those along it.
Profile meanProfileOf(const Slab& slab, bool byRow) {
    Profile sum = Profile::Zero(byRow ? slab.shape.y : slab.shape.x);
    for (int number = 0; number < slab.shape.z; ++number) {
        const auto frame = frameOf(slab, number);
        sum += normalised(byRow ? Profile(frame.colwise().mean().transpose()) : Profile(frame.rowwise().mean()));
    }
    return sum / slab.shape.z;
}

/// How unlike the shapes were: 0 if all are one.
double changeOf(const Profile& mean) {
    return 1 - mean.square().sum();
}

/// How unlike its own mirror image it is.
double asymmetryOf(const Profile& mean) {
    return profile::bestMirror({{mean.cast<double>(), mean.cast<double>()}}, false).mismatch;
}

/// Without what each column has in its outer rows too, such as shading or a bar of the grid.
Slab withoutColumnLevels(Slab slab) {
    const int rim = slab.shape.y / 16;
    for (int number = 0; number < slab.shape.z; ++number) {
        const auto frame = frameOf(slab, number);
        const Profile levels = (frame.leftCols(rim).rowwise().mean() + frame.rightCols(rim).rowwise().mean()) / 2;
        Eigen::Map<Eigen::ArrayXXf>(&slab.frames[number * slab.flat.size()], slab.shape.x, slab.shape.y).colwise() -=
            levels;
    }
    return slab;
}

/// Whether the middle frame's rows differ only as white noise would have them.
bool hasEvenRows(const Slab& slab) {
    const Profile rows = normalised(frameOf(slab, slab.shape.z / 2).colwise().mean().transpose());
    return (rows.tail(rows.size() - 1) - rows.head(rows.size() - 1)).square().sum() > 1;
}

struct Shift {
    float columns = 0;
    float correlation = -1;
};

Shift shiftBetween(const Profile& one, const Profile& next) {
    Shift best;
    for (Eigen::Index shift = -one.size() / 8; shift <= one.size() / 8; ++shift) {
        const Eigen::Index count = one.size() - std::abs(shift);
        const float correlation = (one.segment(std::max<Eigen::Index>(-shift, 0), count) *
                                   next.segment(std::max<Eigen::Index>(shift, 0), count))
                                      .sum();
        best = correlation > best.correlation ? Shift{static_cast<float>(shift), correlation} : best;
    }
    return best;
}

std::vector<std::size_t> orderOf(std::span<const double> angles) {
    std::vector<std::size_t> order(angles.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t view) { return angles[view]; });
    return order;
}

/// From one tilt to the next, what is in an aligned series moves at a steady pace.
bool jumps(const Slab& sample, std::span<const double> angles) {
    const auto order = orderOf(angles);
    const auto profileOf = [&](std::size_t rank) { return normalised(frameOf(sample, order[rank]).rowwise().mean()); };
    std::vector<float> changes;
    std::vector<float> correlations;
    Shift last;
    for (std::size_t rank = 1; rank < order.size(); ++rank) {
        const Shift shift = shiftBetween(profileOf(rank - 1), profileOf(rank));
        changes.push_back(rank > 1 ? std::abs(shift.columns - last.columns) : 0);
        correlations.push_back(shift.correlation);
        last = shift;
    }
    return quantileOf(correlations, 0.5) > 0.8F &&
           quantileOf(changes, 0.5) > std::max(2.0F, static_cast<float>(sample.shape.x) / 200);
}

} // namespace

bool tiltsAboutRows(const Slab& overview) {
    if (std::min(overview.shape.x, overview.shape.y) < 32 || hasEvenRows(overview)) {
        return false;
    }
    const Profile ofRows = meanProfileOf(overview, true);

    // Tilting moves nothing along the axis.
    if (const double change = changeOf(ofRows);
        change > 0.02 && change < 1 && change > 3 * changeOf(meanProfileOf(overview, false))) {
        return true;
    }
    // What looks the same at every tilt, as a needle does, mirrors itself about the axis.
    const Profile ofColumns = meanProfileOf(withoutColumnLevels(overview), false);
    return asymmetryOf(ofColumns) > 20 * std::max({asymmetryOf(ofRows), changeOf(ofRows), changeOf(ofColumns), 0.002});
}

std::string faultOfTiltSeries(bool isRawByHeader, const Slab& overview, const Slab& sample,
                              std::span<const double> angles) {
    if (isRawByHeader) {
        return "its header is that of a tilt series straight from the microscope";
    }
    if (tiltsAboutRows(overview)) {
        return "its axis seems to run along the rows";
    }
    return jumps(sample, angles) ? "its images jump about from tilt to tilt" : "";
}

bool isOutOfOrder(const Slab& sample, std::span<const double> angles) {
    const auto count = std::ssize(angles);
    if (count < 8 || count > 400 || std::ranges::max(angles) - std::ranges::min(angles) > 3 || jumps(sample, angles)) {
        return false;
    }
    Eigen::MatrixXf profiles(sample.shape.x, count);
    for (Eigen::Index view = 0; view < count; ++view) {
        profiles.col(view) = normalised(frameOf(sample, view).rowwise().mean());
    }
    Eigen::ArrayXXf mismatches = 1 - (profiles.transpose() * profiles).array();
    const auto order = orderOf(angles);
    const float byAngle = mismatches(order, order).matrix().diagonal(1).mean();
    const float asStored = mismatches.matrix().diagonal(1).mean();
    // An image has two neighbours, and is most like itself.
    float second = 0;
    for (auto column : mismatches.colwise()) {
        std::nth_element(column.begin(), column.begin() + 2, column.end());
        second += column[2] / static_cast<float>(count);
    }
    return byAngle > std::min(1.5F * second + 0.01F, 1.2F * asStored + 1e-3F);
}

} // namespace voxloom::reconstruct
