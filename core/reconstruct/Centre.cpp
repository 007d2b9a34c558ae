#include "core/reconstruct/Centre.h"

#include "core/base/HostRunner.h"
#include "core/reconstruct/Angles.h"
#include "core/reconstruct/maths/Correction.h"

#include <Eigen/Core>
#include <Eigen/LU>

#include <map>

namespace voxloom::reconstruct {
namespace {

using Row = Eigen::ArrayXd;
constexpr double halfTurn = std::numbers::pi;

double sampleOf(const Row& row, double column) {
    const double within = std::clamp(column, 0.0, static_cast<double>(row.size() - 1));
    const auto low = std::min(static_cast<Eigen::Index>(within), row.size() - 2);
    return std::lerp(row[low], row[low + 1], within - static_cast<double>(low));
}

/// Each projection's mean attenuation over the sample's rows, with its shift undone, and a little smoothed.
std::vector<Row> profilesOf(const Scan& scan) {
    const Slab& slab = *scan.sample();
    const Frames frames{slab.frames.data(), slab.flat.data(), slab.dark.data(), slab.shape, slab.needsLogarithm};
    std::vector<Row> profiles(slab.shape.z, Row::Zero(slab.shape.x));
    HostRunner::each(profiles.size(), [&](std::uint32_t view) {
        Row mean = Row::Zero(slab.shape.x);
        for (int pixel = 0; pixel < slab.shape.x * slab.shape.y; ++pixel) {
            mean[pixel % slab.shape.x] += frames.attenuation({pixel % slab.shape.x, pixel / slab.shape.x, view}) /
                                          static_cast<double>(slab.shape.y);
        }
        for (int column = 0; column < slab.shape.x; ++column) {
            for (const auto& [step, weight] : {std::pair{-2, 1}, {-1, 4}, {0, 6}, {1, 4}, {2, 1}}) {
                profiles[view][column] += weight * sampleOf(mean, column + step + scan.shifts()[view]) / 16;
            }
        }
    });
    return profiles;
}

using Pair = std::array<Row, 2>;

/// Projections half a turn apart. Where the scan ends just short of that, both ends are carried on to meet.
std::vector<Pair> facingPairs(const std::vector<Row>& profiles, const std::vector<double>& angles) {
    std::map<double, const Row*> sorted;
    for (std::size_t view = 0; view < angles.size(); ++view) {
        sorted.emplace(std::round(angles[view] * 1e5) / 1e5, &profiles[view]);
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

/// How unlike the pairs are when one of each is mirrored about half of `twice`: 0 for equal, and 1 for unrelated.
double mismatchOf(const std::vector<Pair>& pairs, Eigen::Index twice, double floor) {
    const Eigen::Index width = pairs.front()[0].size();
    const Eigen::Index first = std::max<Eigen::Index>(twice - width + 1, 0);
    const Eigen::Index count = twice - 2 * first + 1;
    double differences = floor * static_cast<double>(count);
    double spreads = differences;
    for (const auto& [one, other] : pairs) {
        const Row own = one.segment(first, count) - one.segment(first, count).mean();
        const Row mirrored = other.segment(first, count).reverse() - other.segment(first, count).mean();
        differences += (own - mirrored).square().sum();
        spreads += own.square().sum() + mirrored.square().sum();
    }
    return differences / spreads;
}

struct Match {
    double place;
    double mismatch;
};

/// The lowest point of the parabola through the mismatches at -1, 0 and 1.
Match lowestOf(double before, double middle, double after) {
    const double curvature = before - 2 * middle + after;
    const double place = curvature > 0 ? std::clamp((before - after) / (2 * curvature), -1.0, 1.0) : 0;
    return {place, middle + place * (after - before + place * curvature) / 2};
}

/// The place is the column about which the pairs mirror each other best.
Match bestMirror(const std::vector<Pair>& pairs, bool isFull) {
    const Eigen::Index width = pairs.front()[0].size();
    double floor = 1e-30;
    for (const auto& pair : pairs) {
        floor += 1e-4 * (pair[0] - pair[0].mean()).square().mean();
    }
    // Only a full turn can have its axis near an edge.
    const Eigen::Index least = std::min(std::max<Eigen::Index>(width / (isFull ? 20 : 3), 8), width - 2);
    Row mismatches(2 * (width - least) - 1);
    HostRunner::each(mismatches.size(),
                     [&](std::uint32_t place) { mismatches[place] = mismatchOf(pairs, least + place, floor); });
    Eigen::Index best = 0;
    if (mismatches.minCoeff(&best) > 0.999) {
        return {std::floor(static_cast<double>(width) / 2), 1};
    }
    best = std::clamp<Eigen::Index>(best, 1, mismatches.size() - 2);
    const auto [between, mismatch] = lowestOf(mismatches[best - 1], mismatches[best], mismatches[best + 1]);
    return {(static_cast<double>(least + best) + between) / 2, mismatch};
}

/// Takes away what stays the same as the sample turns, such as a tube around it, which matches at any angle.
void keepWhatMoves(std::vector<Pair>& pairs) {
    for (const int side : {0, 1}) {
        Row mean = Row::Zero(pairs.front()[side].size());
        for (auto& pair : pairs) {
            pair[side] -= pair[side].mean();
            mean += pair[side] / static_cast<double>(pairs.size());
        }
        for (auto& pair : pairs) {
            pair[side] -= mean;
        }
    }
}

/// The moving parts of projections that are this many apart, all along the first half of the scan.
std::vector<Pair> pairsApart(const std::vector<Row>& profiles, std::size_t lag) {
    const std::size_t firsts = profiles.size() / 2 - 1;
    const std::size_t count = std::min<std::size_t>(firsts, 48);
    std::vector<Pair> pairs;
    for (std::size_t pair = 0; pair < count; ++pair) {
        const std::size_t view = pair * firsts / count;
        pairs.push_back({profiles.at(view), profiles.at(view + lag)});
    }
    keepWhatMoves(pairs);
    return pairs;
}

double mismatchWithoutMirror(const std::vector<Pair>& pairs) {
    double differences = 0;
    double spreads = 1e-30;
    for (const auto& [one, other] : pairs) {
        differences += (one - other).square().sum();
        spreads += one.square().sum() + other.square().sum();
    }
    return differences / spreads;
}

/// The centre of mass runs along a sinusoid about the axis.
double centreByMass(const std::vector<Row>& profiles, const std::vector<double>& angles) {
    const auto last = static_cast<double>(profiles.front().size() - 1);
    Eigen::Matrix3d normal = Eigen::Matrix3d::Identity() * 1e-12;
    Eigen::Vector3d sums = Eigen::Vector3d::Zero();
    for (std::size_t view = 0; view < angles.size(); ++view) {
        const Row& row = profiles[view];
        const Row mass = row - std::min(row.head(row.size() / 25 + 1).mean(), row.tail(row.size() / 25 + 1).mean());
        const Eigen::Vector3d terms(1, std::cos(angles[view]), std::sin(angles[view]));
        normal += terms * terms.transpose();
        sums += terms * (mass * Row::LinSpaced(mass.size(), 0, last)).sum() / mass.sum();
    }
    const double centre = (normal.inverse() * sums)[0];
    return centre > 0 && centre < last ? centre : std::floor((last + 1) / 2);
}

} // namespace

Inspection inspect(const Scan& scan) {
    const auto profiles = profilesOf(scan);
    const bool isFull = isFullTurn(scan.angles());
    const auto pairs = facingPairs(profiles, scan.angles());
    const double centre = pairs.empty() ? centreByMass(profiles, scan.angles()) : bestMirror(pairs, isFull).place;
    Row mean = Row::Zero(profiles.front().size());
    for (const auto& row : profiles) {
        mean += row;
    }
    const auto [lower, higher] = std::minmax({mean[0], mean[mean.size() - 1]});
    return {std::round(100 * centre) / 100, !pairs.empty(), (isFull ? lower : higher) > 0.15 * mean.maxCoeff()};
}

std::optional<int> stepsOfFullTurn(const Scan& scan) {
    const int count = scan.shape().z;
    if (count < 24) {
        return {};
    }
    const auto profiles = profilesOf(scan);
    const int half = count / 2;
    const auto pairs = pairsApart(profiles, half);
    const double middle = bestMirror(pairs, true).mismatch;
    // Half a turn of a square gives pairs that match, but as well with no mirror.
    if (middle > 0.2 || 3 * middle >= mismatchWithoutMirror(pairs)) {
        return {};
    }
    const auto [between, mismatch] = lowestOf(bestMirror(pairsApart(profiles, half - 1), true).mismatch, middle,
                                              bestMirror(pairsApart(profiles, half + 1), true).mismatch);
    const int steps = 2 * (half + between) < count - 0.5 ? count - 1 : count;
    // Half a turn of a round sample just off the axis comes as close as about 0.08.
    return mismatch < 0.04 ? std::optional(steps) : std::nullopt;
}

} // namespace voxloom::reconstruct
