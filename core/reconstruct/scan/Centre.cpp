#include "core/reconstruct/scan/Centre.h"

#include "core/compute/HostRunner.h"
#include "core/reconstruct/scan/Angles.h"
#include "core/reconstruct/scan/Profiles.h"
#include "core/reconstruct/scan/TiltSeries.h"

#include <map>
#include <numeric>

namespace voxloom::reconstruct {
namespace {

using namespace profile;
constexpr double halfTurn = std::numbers::pi;

/// The end of the widest gap around the circle, as a stage's angles may wrap at any place.
double startOf(std::vector<double> angles) {
    std::ranges::for_each(angles, [](double& angle) { angle = folded(angle + 1e-6, 2 * halfTurn); });
    std::ranges::sort(angles);
    std::vector<double> gaps(angles.size());
    std::adjacent_difference(angles.begin(), angles.end(), gaps.begin());
    gaps.front() += 2 * halfTurn - angles.back() + 1e-4;
    return angles[std::ranges::max_element(gaps) - gaps.begin()] - 2e-6;
}

/// Projections half a turn apart. Where the scan ends just short of that, both ends are carried on to meet.
std::vector<Pair> facingPairs(const std::vector<Row>& profiles, const std::vector<double>& angles) {
    const double start = startOf(angles);
    std::map<double, const Row*> sorted;
    for (std::size_t view = 0; view < angles.size(); ++view) {
        sorted.emplace(std::round(folded(angles[view] - start, 2 * halfTurn) * 1e5) / 1e5, &profiles[view]);
    }
    if (sorted.size() < 4) {
        return {};
    }
    const auto at = [&](double angle) -> Row {
        auto next = sorted.upper_bound(angle);
        next = next == sorted.begin() ? std::next(next) : (next == sorted.end() ? std::prev(next) : next);
        const auto& [before, row] = *std::prev(next);
        return *row + (*next->second - *row) * ((angle - before) / (next->first - before));
    };
    const double first = sorted.begin()->first;
    const double step = (sorted.rbegin()->first - first) / static_cast<double>(sorted.size() - 1);
    const double spare = sorted.rbegin()->first - first - halfTurn;
    if (spare < -3.5 * step || spare < -0.2) {
        return {};
    }
    std::vector<Pair> pairs;
    const int count = std::clamp(static_cast<int>(spare / step), 1, 48);
    for (int pair = 0; pair < count; ++pair) {
        const double angle = first + spare * (pair + 0.5) / count;
        pairs.push_back({at(angle), at(angle + halfTurn)});
    }
    return pairs;
}

/// The square of a cylinder's projection falls with that of the distance from its axis, and is fitted at the row's
/// start.
double reachOf(const Row& mean) {
    const Eigen::Index count = std::min(std::max<Eigen::Index>(mean.size() / 40, 3), mean.size());
    const double middle = static_cast<double>(mean.size() - 1) / 2;
    const Row distances = (middle - Row::LinSpaced(count, 0, static_cast<double>(count - 1))).square();
    const Row squares = mean.head(count).square();
    const double fall =
        -((distances - distances.mean()) * squares).sum() / (distances - distances.mean()).square().sum();
    return fall > 0 ? std::clamp(std::sqrt(distances.mean() + squares.mean() / fall), middle + 1, 1e9) : 1e9;
}

glm::dvec2 reachesOf(const Slab& slab) {
    const Frames frames = framesOf(slab);
    Row mean = Row::Zero(slab.shape.x);
    HostRunner::each(slab.shape.x, [&](std::uint32_t column) {
        for (int line = 0; line < slab.shape.y * slab.shape.z; ++line) {
            mean[column] += frames.attenuation({column, line % slab.shape.y, line / slab.shape.y});
        }
    });
    return {reachOf(mean), reachOf(mean.reverse())};
}

Inspection centreOf(const Projections& scan, bool isCut) {
    const auto profiles = profilesOf(*scan.sample(), scan.shifts());
    const auto pairs = facingPairs(profiles, scan.angles());
    const double width = scan.shape().x;
    if (std::ranges::all_of(profiles, [](const Row& row) { return row.minCoeff() == row.maxCoeff(); })) {
        return {std::floor(width / 2), "as the projections show nothing"};
    }
    if (pairs.empty() && scan.file().isTiltSeries) {
        const auto fault = faultOfTiltSeries(scan.file().isUnaligned, scan.overview(), *scan.sample(), scan.angles());
        return fault.empty() ? Inspection{(width - 1) / 2, "as an aligned tilt series has it in the middle"}
                             : Inspection{{}, fault + ". Align the series first, with its axis upright"};
    }
    const Sinusoid mass = sinusoidThrough(centresOfMass(profiles), scan.angles());
    // Across a wide step the ends of a half turn meet less exactly than the centres of mass follow their path.
    const bool isCoarse = !isFullTurn(scan.angles()) && profiles.size() < 60;
    if (!isCut && mass.middle > 0 && mass.middle < width - 1 &&
        mass.error < (pairs.empty() ? std::max(width / 500, 0.5) : (isCoarse ? 0.1 : 0))) {
        return {mass.middle, "by the path of the sample's centre of mass"};
    }
    if (pairs.empty()) {
        return {{}, "no two projections face each other, and the sample's centre of mass keeps to no clear path"};
    }
    const Match mirror = bestMirror(pairs, isFullTurn(scan.angles()));
    return mirror.mismatch < 0.5 ? Inspection{mirror.place, "by mirroring projections half a turn apart"}
                                 : Inspection{{},
                                              "projections half a turn apart do not mirror each other. If its angles "
                                              "are right, choose other rows with --center-row"};
}

} // namespace

Inspection inspect(const Projections& scan) {
    const bool isCut = isTruncated(*scan.sample());
    Inspection inspection = centreOf(scan, isCut);
    if (inspection.centre) {
        inspection.centre = std::round(100 * *inspection.centre) / 100;
    }
    inspection.isTruncated = isCut || isTruncated(scan.overview());
    inspection.reach = isCut ? reachesOf(*scan.sample()) : inspection.reach;
    return inspection;
}

} // namespace voxloom::reconstruct
