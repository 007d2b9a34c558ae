#include "core/reconstruct/scan/axis/Axis.h"

#include "core/compute/HostRunner.h"
#include "core/reconstruct/scan/Angles.h"
#include <glm/trigonometric.hpp>
#include <numeric>
#include <ranges>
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

/// Some images of a series. Summed across the axis, they all give the same profile along it.
class CommonLine {
public:
    CommonLine(const Projections& scan, int binning, const Progress& progress) : size_(scan.shape(binning)) {
        std::vector<int> order(scan.shape().z);
        std::iota(order.begin(), order.end(), 0);
        std::ranges::sort(order, {}, [&](int view) { return scan.angles()[view]; });
        for (std::size_t rank = 0; rank < order.size(); rank += (order.size() - 1) / 16 + 1) {
            progress("Finding the axis", static_cast<double>(rank) / static_cast<double>(order.size()));
            const int view = order[rank];
            const glm::dvec2 move(scan.shifts()[view], scan.rises().empty() ? 0 : scan.rises()[view]);
            images_.emplace_back(profile::wholeFrameOf(scan, view, binning), move / (1.0 * binning));
        }
    }

    /// How unlike the middle image's the profiles' slopes are: 0 if all are one shape, and about 1 if they are
    /// unrelated. Only images between two shares of the way to the series' ends count.
    [[nodiscard]] double mismatchAt(double tilt, glm::dvec2 shares = {0, 1}) const {
        const auto slopesIn = [&](const auto& image) {
            return slopesOf(image.first, image.second, {std::sin(tilt), std::cos(tilt)});
        };
        const auto half = std::ssize(images_) / 2;
        const Row middle = slopesIn(images_[half]);
        double sum = 0;
        for (std::ptrdiff_t number = 0; number < std::ssize(images_); ++number) {
            const double share = static_cast<double>(std::abs(number - half)) / static_cast<double>(half);
            sum += share > shares.x && share <= shares.y ? leastMismatchOf(middle, slopesIn(images_[number])) : 0;
        }
        return sum / static_cast<double>(images_.size());
    }

private:
    /// Interpolation would otherwise favour the tilts at which it averages the noise most.
    static constexpr int smoothings = 3;

    /// An alignment may have drifted along the axis.
    static double leastMismatchOf(const Row& one, const Row& other) {
        constexpr Eigen::Index reach = 6;
        const auto shapeOf = [](const Row& row, Eigen::Index first) {
            const Row part = row.segment(first, row.size() - 2 * reach);
            return (part - part.mean()).matrix().normalized().eval();
        };
        Row mismatches(2 * reach + 1);
        for (Eigen::Index first = 0; first < mismatches.size(); ++first) {
            mismatches[first] = 1 - shapeOf(one, reach).dot(shapeOf(other, first));
        }
        Eigen::Index best = 0;
        mismatches.segment(1, 2 * reach - 1).minCoeff(&best);
        return std::max(profile::lowestOf(mismatches[best], mismatches[best + 1], mismatches[best + 2]).mismatch, 0.0);
    }

    /// In the middle three quarters of the axis.
    [[nodiscard]] Row slopesOf(const Row& frame, glm::dvec2 move, glm::dvec2 along) const {
        Row sums = Row::Zero(3 * size_.y / 4);
        Row weights = sums;
        const glm::dvec2 middle = glm::dvec2(size_ - 1) / 2.0;
        for (int pixel = 0; pixel < frame.size(); ++pixel) {
            const glm::dvec2 offset = glm::dvec2(pixel % size_.x, pixel / size_.x) - middle;
            // A line that leaves the image would otherwise lose its pixels all at once.
            const glm::dvec2 fade = glm::smoothstep(0.0, 0.2, 1.0 - glm::abs(offset) / (middle + 1.0));
            const double place = glm::dot(offset - move, along) + static_cast<double>(sums.size()) / 2;
            const auto low = static_cast<Eigen::Index>(std::floor(place));
            for (const Eigen::Index bin : {low, low + 1}) {
                if (bin >= 0 && bin < sums.size()) {
                    const double weight = fade.x * fade.y * (1 - std::abs(place - static_cast<double>(bin)));
                    sums[bin] += weight * frame[pixel];
                    weights[bin] += weight;
                }
            }
        }
        Row means = sums / weights.max(1e-9);
        for (int pass = 0; pass < 2 * smoothings; ++pass) {
            means = (means.head(means.size() - 1) + means.tail(means.size() - 1)).eval();
        }
        return means.tail(means.size() - 1) - means.head(means.size() - 1);
    }

    glm::ivec2 size_;
    /// Each with what aligning has found it moved by.
    std::vector<std::pair<Row, glm::dvec2>> images_;
};

/// A stack of sinograms would have to be read whole for one projection.
bool canShowTilt(const Projections& scan) {
    return !scan.file().projections.areSinograms && std::abs(scan.file().pixelAspect - 1) <= 0.01;
}

/// A smaller tilt moves no pixel by enough to be worth resampling.
bool isWorthUndoing(double tilt, const Projections& scan) {
    return std::abs(tilt) * scan.shape().y >= 0.6 && std::abs(tilt) < glm::radians(20.0);
}

} // namespace

std::optional<double> tiltOfSeries(const Projections& scan, const Progress& progress) {
    const int binning = (std::max(scan.shape().x, scan.shape().y) - 1) / 256 + 1;
    if (std::min(scan.shape(binning).x, scan.shape(binning).y) < 48 || !canShowTilt(scan)) {
        return std::nullopt;
    }
    const CommonLine line(scan, binning, progress);
    // In degrees. Far from the axis all profiles are blurred, and so alike; only a dip tells where it is.
    constexpr int widest = 24;

    Row mismatches(2 * widest + 1);
    HostRunner::each(mismatches.size(), [&](std::uint32_t place) {
        mismatches[place] = line.mismatchAt(glm::radians(1.0 * place - widest));
    });
    const auto rimOf = [&](Eigen::Index place) {
        return std::min(mismatches.head(place + 1).maxCoeff(), mismatches.tail(mismatches.size() - place).maxCoeff());
    };
    const Eigen::Index deepest = std::ranges::max(std::views::iota(Eigen::Index{0}, mismatches.size()), {},
                                                  [&](Eigen::Index place) { return rimOf(place) - mismatches[place]; });
    const auto bestAmong = [&](glm::dvec2 shares) {
        return settled([&](double tilt) { return line.mismatchAt(tilt, shares); },
                       glm::radians(static_cast<double>(deepest - widest)), glm::radians(0.5), 2);
    };
    const Match best = bestAmong({0, 1});
    // A fibre that leaves the view makes a dip too, but at a slope that grows as the sample tilts.
    const double disagreement = std::abs(bestAmong({0, 0.6}).place - bestAmong({0.6, 1}).place);
    const bool isClear = best.mismatch + 0.001 < 0.7 * std::min(mismatches[widest], rimOf(deepest)) &&
                         disagreement < std::max(glm::radians(0.7), 0.15 * std::abs(best.place));
    return isClear && isWorthUndoing(best.place, scan) ? std::optional(best.place) : std::nullopt;
}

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
    if (std::min(size.x, size.y) < 16 || !canShowTilt(scan) || std::ranges::count(scan.shifts(), 0) < scan.shape().z ||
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
    const double row = scan.sample()->middleRow();
    const glm::dvec2 point = (glm::dvec2(centre, row) + 0.5) / (1.0 * binning) - 0.5;
    const auto bestFor = [&](double tilt) {
        return settled([&](double column) { return frames.mismatchAt({column, point.y}, tilt); }, point.x, 0.5, 1);
    };
    const Match best = settled([&](double tilt) { return bestFor(tilt).mismatch; }, 0, glm::radians(1.0), 3);
    if (best.mismatch >= std::min(0.6 * bestFor(0).mismatch, 0.1) || !isWorthUndoing(best.place, scan)) {
        return std::nullopt;
    }
    const double column = (bestFor(best.place).place + 0.5) * binning - 0.5;
    return TiltedAxis{column + std::tan(best.place) * ((scan.shape().y - 1) / 2.0 - row), best.place};
}

} // namespace voxloom::reconstruct
