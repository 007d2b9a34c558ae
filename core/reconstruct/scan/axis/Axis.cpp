#include "core/reconstruct/scan/axis/Axis.h"

#include "core/compute/Parallel.h"
#include "core/reconstruct/scan/Angles.h"
#include <glm/trigonometric.hpp>
#include <utility>

namespace voxloom::reconstruct {
namespace {

using profile::Match;
using profile::Row;

/// How unlike two series of values are: 0 for equal, and 1 for unrelated or too few.
class Likeness {
public:
    void add(double one, double other) {
        sums_ += glm::dvec4(1, one + other, one * one + other * other, (one - other) * (one - other));
    }
    /// A variance below `floor` does not count.
    [[nodiscard]] double mismatch(double floor) const {
        return sums_.x < 32
                   ? 1
                   : (sums_.w + floor * sums_.x) / (sums_.z - sums_.y * sums_.y / (2 * sums_.x) + floor * sums_.x);
    }

private:
    glm::dvec4 sums_{0};
};

/// From a place, downhill in steps that are halved so many times.
Match settled(const std::function<double(double)>& mismatchAt, double place, double step, int halvings) {
    Match best{place, mismatchAt(place)};
    for (int moves = 0; halvings >= 0 && moves < 100; ++moves) {
        const Match lower{best.place - step, mismatchAt(best.place - step)};
        const Match upper{best.place + step, mismatchAt(best.place + step)};
        if (std::min(lower.mismatch, upper.mismatch) < best.mismatch) {
            best = lower.mismatch < upper.mismatch ? lower : upper;
        } else if (halvings-- == 0) {
            const Match between = profile::lowestOf(lower.mismatch, best.mismatch, upper.mismatch);
            best.place += between.place * step;
        } else {
            step /= 2;
        }
    }
    return best;
}

class FacingRays {
public:
    FacingRays(const std::vector<Row>& profiles, const std::vector<double>& angles)
        : width_(static_cast<double>(profiles.front().size())) {
        const double start = startOf(angles);
        for (std::size_t view = 0; view < angles.size(); ++view) {
            views_.emplace_back(folded(angles[view] - start, 2 * std::numbers::pi), &profiles[view]);
            floor_ +=
                1e-4 * (profiles[view] - profiles[view].mean()).square().mean() / static_cast<double>(angles.size());
        }
        std::ranges::sort(views_, {}, &Seen::first);
        // Only a full turn can have its axis near an edge.
        least_ = width_ / (isFullTurn(angles) ? 32 : 5);
    }

    /// The nearness is negative for the other sense of rotation.
    [[nodiscard]] Match best(double nearness) const {
        constexpr int places = 64;
        const double step = (width_ - 1 - 2 * least_) / places;
        Row mismatches(places + 1);
        parallelFor(mismatches.size(), [&](std::size_t begin, std::size_t end) {
            for (auto place = static_cast<int>(begin); std::cmp_less(place, end); ++place) {
                mismatches[place] = mismatchAt(least_ + step * place, nearness);
            }
        });
        Eigen::Index place = 0;
        mismatches.minCoeff(&place);
        return settled([&](double centre) { return mismatchAt(centre, nearness); },
                       least_ + step * static_cast<double>(place), step,
                       static_cast<int>(std::log2(std::max(4 * step, 1.0))));
    }

private:
    using Seen = std::pair<double, const Row*>;

    [[nodiscard]] double mismatchAt(double centre, double nearness) const {
        const double reach = std::min(centre, width_ - 1 - centre);
        Likeness likeness;
        for (int part = -64; part <= 64 && reach > 2; ++part) {
            const double across = reach * part / 64;
            const double turn = std::numbers::pi + 2 * std::atan(nearness * across);
            for (std::size_t view = 0; view < views_.size() && views_[view].first + turn < views_.back().first;
                 view += views_.size() / 400 + 1) {
                const double angle = views_[view].first + turn;
                const auto next = std::ranges::upper_bound(views_, angle, {}, &Seen::first);
                const auto& [before, row] = *std::prev(next);
                likeness.add(profile::sampleOf(*views_[view].second, centre + across),
                             std::lerp(profile::sampleOf(*row, centre - across),
                                       profile::sampleOf(*next->second, centre - across),
                                       (angle - before) / (next->first - before)));
            }
        }
        return likeness.mismatch(floor_);
    }

    double width_;
    std::vector<Seen> views_;
    double floor_ = 1e-30;
    double least_ = 0;
};

/// Pairs of whole frames, one of which is the other's mirror image.
class FacingFrames {
public:
    FacingFrames(std::vector<profile::Pair> pairs, glm::ivec2 size)
        : pairs_(std::move(pairs)), size_(size), floor_(profile::floorOf(pairs_) / 100) {
        // Interpolation would otherwise favour the places at which it averages the noise most.
        for (auto& pair : pairs_) {
            for (int pass = 0; pass < 4; ++pass) {
                auto frame = pair.at(pass % 2).reshaped(size.x, size.y);
                frame.middleRows(1, size.x - 2) = ((frame.topRows(size.x - 2) + frame.bottomRows(size.x - 2)) / 4 +
                                                   frame.middleRows(1, size.x - 2) / 2)
                                                      .eval();
                frame.middleCols(1, size.y - 2) = ((frame.leftCols(size.y - 2) + frame.rightCols(size.y - 2)) / 4 +
                                                   frame.middleCols(1, size.y - 2) / 2)
                                                      .eval();
            }
        }
    }

    [[nodiscard]] double mismatchAt(glm::dvec2 point, double tilt) const {
        const glm::dvec2 along(std::sin(tilt), std::cos(tilt));
        const glm::dvec2 across(along.y, -along.x);
        const auto isWithin = [&](glm::dvec2 place) {
            return glm::min(place.x, place.y) >= 1 && place.x < size_.x - 2 && place.y < size_.y - 2;
        };
        const int step = size_.x * size_.y > 20'000 ? 2 : 1;
        Likeness likeness;
        for (int row = 0; row < size_.y; row += step) {
            for (int column = -size_.x / 2; column <= size_.x / 2; column += step) {
                const glm::dvec2 onAxis = point + along * (row - point.y);
                const glm::dvec2 away = across * (1.0 * column);
                for (std::size_t pair = 0; pair < pairs_.size() && isWithin(onAxis + away) && isWithin(onAxis - away);
                     ++pair) {
                    likeness.add(valueAt(pairs_[pair][0], onAxis + away), valueAt(pairs_[pair][1], onAxis - away));
                }
            }
        }
        return likeness.mismatch(floor_);
    }

private:
    [[nodiscard]] double valueAt(const Row& frame, glm::dvec2 place) const {
        const glm::ivec2 low = place;
        const glm::dvec2 share = place - glm::dvec2(low);
        const double* first = &frame(Eigen::Index{low.y} * size_.x + low.x);
        return glm::mix(glm::mix(first[0], first[1], share.x), glm::mix(first[size_.x], first[size_.x + 1], share.x),
                        share.y);
    }

    std::vector<profile::Pair> pairs_;
    glm::ivec2 size_;
    double floor_;
};

std::vector<profile::Pair> meanFrameOf(const Projections& scan, int binning, const Progress& progress) {
    const int stride = (scan.shape().z - 1) / 120 + 1;
    std::vector<double> angles;
    for (int view = 0; view < scan.shape().z; view += stride) {
        angles.push_back(scan.angles()[view]);
    }
    const auto shares = sharesOf(angles, 2 * std::numbers::pi);
    Row mean = Row::Zero(Eigen::Index{scan.shape(binning).x} * scan.shape(binning).y);
    for (int number = 0; number < std::ssize(shares); ++number) {
        progress("Finding the axis", number / static_cast<double>(shares.size()));
        mean += shares[number] * profile::wholeFrameOf(scan, number * stride, binning);
    }
    return {{mean, mean}};
}

} // namespace

Inspection inspectFan(const std::vector<Row>& profiles, const std::vector<double>& angles, double nearness) {
    const FacingRays rays(profiles, angles);
    const Match given = rays.best(nearness);
    const Match reversed = rays.best(-nearness);
    const bool isReversed = reversed.mismatch < 0.7 * given.mismatch;
    const Match match = isReversed ? reversed : given;
    if (match.mismatch >= 0.3) {
        return {{}, "no rays that run against each other agree. If it has any, check its angles and its distances"};
    }
    return {.centre = match.place, .reason = "by rays that run against each other", .isReversed = isReversed};
}

std::optional<TiltedAxis> tiltedAxisOf(const Projections& scan, double centre, bool isCone, const Progress& progress) {
    const int binning = (std::max(scan.shape().x, scan.shape().y) - 1) / 384 + 1;
    const glm::ivec2 size = scan.shape(binning);
    // A stack of sinograms would have to be read whole for one projection.
    if (std::min(size.x, size.y) < 16 || scan.file().projections.areSinograms ||
        std::abs(scan.file().pixelAspect - 1) > 0.01 || std::ranges::count(scan.shifts(), 0) < scan.shape().z ||
        (isCone && !isFullTurn(scan.angles()))) {
        return std::nullopt;
    }
    auto pairs =
        isCone ? meanFrameOf(scan, binning, progress)
               : profile::facingPairs(
                     [&](std::size_t view) { return profile::wholeFrameOf(scan, static_cast<int>(view), binning); },
                     scan.angles(), 2);
    if (pairs.empty()) {
        return std::nullopt;
    }
    const FacingFrames frames(std::move(pairs), size);
    const double row = scan.sample()->firstRow + (scan.sample()->shape.y - 1) / 2.0;
    const glm::dvec2 point = (glm::dvec2(centre, row) + 0.5) / (1.0 * binning) - 0.5;
    const auto bestFor = [&](double tilt) {
        return settled([&](double column) { return frames.mismatchAt({column, point.y}, tilt); }, point.x, 0.5, 1);
    };
    const Match best = settled([&](double tilt) { return bestFor(tilt).mismatch; }, 0, glm::radians(1.0), 3);
    const bool isClear =
        best.mismatch < std::min(0.6 * bestFor(0).mismatch, 0.1) && std::abs(best.place) < glm::radians(20.0);
    // Less than that moves no pixel by enough to be worth resampling.
    if (!isClear || std::abs(best.place) * scan.shape().y < 0.6) {
        return std::nullopt;
    }
    const double column = (bestFor(best.place).place + 0.5) * binning - 0.5;
    return TiltedAxis{column + std::tan(best.place) * ((scan.shape().y - 1) / 2.0 - row), best.place};
}

} // namespace voxloom::reconstruct
