#include "core/reconstruct/scan/Turn.h"

#include "core/reconstruct/scan/axis/Profiles.h"

namespace voxloom::reconstruct {
namespace {

using namespace profile;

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

/// Of the frames at both ends, against those that are so many steps further in.
double mismatchOfSteps(const std::vector<Row>& profiles, std::size_t lag) {
    std::vector<Pair> pairs{{profiles.front(), profiles[lag].reverse()},
                            {profiles.back(), profiles.rbegin()[static_cast<std::ptrdiff_t>(lag)].reverse()}};
    return mismatchOf(pairs, profiles.front().size() - 1, floorOf(pairs));
}

/// Whether the centre of mass clearly follows another part of its circle than a half.
bool massDeniesHalfTurn(const std::vector<Row>& profiles) {
    // A running mean leaves a sinusoid what it is, and takes away the noise that would hide a bad fit.
    const auto noisy = centresOfMass(profiles);
    const Eigen::Index run = noisy.size() / 12 + 1;
    Eigen::VectorXd centres(noisy.size() - run + 1);
    for (Eigen::Index view = 0; view < centres.size(); ++view) {
        centres[view] = noisy.segment(view, run).mean();
    }
    const auto errorOver = [&](int degrees) {
        const Row angles = Row::LinSpaced(centres.size(), 0, static_cast<double>(centres.size() - 1)) *
                           (degrees * std::numbers::pi / 180 / static_cast<double>(noisy.size()));
        return sinusoidThrough(centres, {angles.begin(), angles.end()}).deviation;
    };
    double least = std::numeric_limits<double>::infinity();
    for (int degrees = 40; degrees <= 400; degrees += 2) {
        least = std::abs(degrees - 180) > 15 ? std::min(least, errorOver(degrees)) : least;
    }
    return std::min({errorOver(172), errorOver(180), errorOver(188)}) > std::max(2 * least, 0.01);
}

/// After half a turn the last frame mirrors the first, about as well as frames a few degrees apart match.
std::optional<Turn> halfTurnOf(const std::vector<Row>& profiles, bool isCut) {
    const std::size_t count = profiles.size();
    const double mirrored = bestMirror({{profiles.front(), profiles.back()}}, false).mismatch;
    const double near = mismatchOfSteps(profiles, std::min(std::max<std::size_t>(count / 22, 2), count - 1));
    const double far = std::max({mismatchOfSteps(profiles, count / 2), mismatchOfSteps(profiles, count / 4),
                                 mismatchOfSteps(profiles, count / 8)});
    const bool moves = far > 2 * near;
    const bool endsAsItBegan = mismatchOfSteps(profiles, count - 1) < std::min(mirrored / 4, near);
    // Half a turn of a square cannot be told from a full turn of an oblong.
    const bool hasPeriod = count >= 12 && std::ranges::any_of(std::array{2U, 3U, 4U}, [&](std::size_t parts) {
                               const std::size_t lag = (count + parts / 2) / parts;
                               return mismatchWithoutMirror(pairsApart(profiles, lag)) <
                                      mismatchWithoutMirror(pairsApart(profiles, lag / 2)) / 4;
                           });
    const bool repeats = far > 4 * mismatchOfSteps(profiles, 1) && (endsAsItBegan || hasPeriod);
    // A round sample's mirror image falls between the columns, and so matches less well than its other frames do.
    const double sampling = moves ? 0 : 1e-3;
    const bool isClear =
        mirrored <= std::max({2 * near, far / 5, sampling}) && !repeats && (isCut || !massDeniesHalfTurn(profiles));
    return isClear ? std::optional(Turn{180, static_cast<int>(count), moves}) : std::nullopt;
}

std::optional<int> stepsOfFullTurn(const std::vector<Row>& profiles) {
    const auto count = static_cast<int>(profiles.size());
    if (count < 24) {
        return {};
    }
    const int half = count / 2;
    const auto pairs = pairsApart(profiles, half);
    const double middle = bestMirror(pairs, true).mismatch;
    // What is left of neighbours' mismatch once the part that grows with the square of the step is taken away is noise.
    const double noise =
        (4 * mismatchWithoutMirror(pairsApart(profiles, 1)) - mismatchWithoutMirror(pairsApart(profiles, 2))) / 3;
    const double allowance = std::clamp(noise, 0.0, 0.1);
    // Half a turn of a square gives pairs that match, but as well with no mirror.
    if (middle > 0.2 + allowance || 3 * middle >= mismatchWithoutMirror(pairs)) {
        return {};
    }
    const auto [between, mismatch] = lowestOf(bestMirror(pairsApart(profiles, half - 1), true).mismatch, middle,
                                              bestMirror(pairsApart(profiles, half + 1), true).mismatch);
    const int steps = 2 * (half + between) < count - 0.5 ? count - 1 : count;
    // Half a turn of a round sample just off the axis comes as close as about 0.08.
    return mismatch < 0.04 + allowance ? std::optional(steps) : std::nullopt;
}

} // namespace

std::optional<Turn> turnOf(const Slab& slab, std::span<const double> shifts) {
    const auto profiles = profilesOf(slab, shifts);
    const auto steps = stepsOfFullTurn(profiles);
    return steps ? Turn{360, *steps} : halfTurnOf(profiles, isTruncated(slab));
}

} // namespace voxloom::reconstruct
