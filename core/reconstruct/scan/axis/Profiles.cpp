#include "core/reconstruct/scan/axis/Profiles.h"

#include "core/compute/HostRunner.h"
#include "core/reconstruct/scan/Angles.h"

#include <Eigen/LU>

namespace voxloom::reconstruct::profile {
double sampleOf(const Row& row, double column) {
    const double within = std::clamp(column, 0.0, static_cast<double>(row.size() - 1));
    const auto low = std::min(static_cast<Eigen::Index>(within), row.size() - 2);
    return std::lerp(row[low], row[low + 1], within - static_cast<double>(low));
}

std::vector<Pair> facingPairs(const std::function<Row(std::size_t view)>& rowOf, const std::vector<double>& angles,
                              int most) {
    constexpr double half = std::numbers::pi;
    const double start = startOf(angles);
    std::map<double, std::size_t> sorted;
    for (std::size_t view = 0; view < angles.size(); ++view) {
        sorted.emplace(std::round(folded(angles[view] - start, 2 * half) * 1e5) / 1e5, view);
    }
    if (sorted.size() < 4) {
        return {};
    }
    const auto at = [&](double angle) -> Row {
        auto next = sorted.upper_bound(angle);
        next = next == sorted.begin() ? std::next(next) : (next == sorted.end() ? std::prev(next) : next);
        const auto& [before, view] = *std::prev(next);
        const Row row = rowOf(view);
        return row + (rowOf(next->second) - row) * ((angle - before) / (next->first - before));
    };
    const double first = sorted.begin()->first;
    const double step = (sorted.rbegin()->first - first) / static_cast<double>(sorted.size() - 1);
    const double spare = sorted.rbegin()->first - first - half;
    if (spare < -3.5 * step || spare < -0.2) {
        return {};
    }
    std::vector<Pair> pairs;
    const int count = std::clamp(static_cast<int>(spare / step), 1, most);
    for (int pair = 0; pair < count; ++pair) {
        const double angle = first + spare * (pair + 0.5) / count;
        pairs.push_back({at(angle), at(angle + half)});
    }
    return pairs;
}

Row wholeFrameOf(const Projections& scan, int view, int binning) {
    const Slab slab = scan.read({0, scan.shape(binning).y}, binning, {view, 1}, ignoreProgress);
    const Frames frames = framesOf(slab);
    Row frame(slab.frames.size());
    HostRunner::voxels(slab.shape, [&](glm::ivec3 pixel) {
        frame[Eigen::Index{pixel.y} * slab.shape.x + pixel.x] = frames.attenuation(pixel);
    });
    return frame;
}

std::vector<Row> profilesOf(const Slab& slab, std::span<const double> shifts) {
    const Frames frames = framesOf(slab);
    std::vector<Row> profiles(slab.shape.z, Row::Zero(slab.shape.x));
    HostRunner::each(profiles.size(), [&](std::uint32_t view) {
        Row mean = Row::Zero(slab.shape.x);
        for (int pixel = 0; pixel < slab.shape.x * slab.shape.y; ++pixel) {
            mean[pixel % slab.shape.x] += frames.attenuation({pixel % slab.shape.x, pixel / slab.shape.x, view}) /
                                          static_cast<double>(slab.shape.y);
        }
        for (int column = 0; column < slab.shape.x; ++column) {
            for (const auto& [step, weight] : {std::pair{-2, 1}, {-1, 4}, {0, 6}, {1, 4}, {2, 1}}) {
                profiles[view][column] +=
                    weight * sampleOf(mean, column + step + (shifts.empty() ? 0 : shifts[view])) / 16;
            }
        }
    });
    return profiles;
}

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

Match lowestOf(double before, double middle, double after) {
    const double curvature = before - 2 * middle + after;
    const double place = curvature > 0 ? std::clamp((before - after) / (2 * curvature), -1.0, 1.0) : 0;
    return {place, middle + place * (after - before + place * curvature) / 2};
}

double floorOf(const std::vector<Pair>& pairs) {
    double floor = 1e-30;
    for (const auto& pair : pairs) {
        floor += 1e-4 * (pair[0] - pair[0].mean()).square().mean();
    }
    return floor;
}

Match bestMirror(const std::vector<Pair>& pairs, bool isFull) {
    const Eigen::Index width = pairs.front()[0].size();
    const double floor = floorOf(pairs);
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

Eigen::VectorXd centresOfMass(const std::vector<Row>& profiles) {
    // The air's level and its noise are those of the darker edge, over all angles.
    Eigen::ArrayX2d edges(profiles.size(), 2);
    for (Eigen::Index view = 0; view < edges.rows(); ++view) {
        edges.row(view) << profiles[view][2 % profiles[view].size()],
            profiles[view].reverse()[2 % profiles[view].size()];
    }
    const Row air = edges.col(edges.col(0).mean() < edges.col(1).mean() ? 0 : 1);
    const double noise = std::sqrt((air - air.mean()).square().mean());
    Eigen::VectorXd centres(profiles.size());
    std::ranges::transform(profiles, centres.begin(), [&](const Row& row) {
        const Row mass = (row > air.mean() + 4 * noise).select(row - air.mean(), 0);
        return (mass * Row::LinSpaced(mass.size(), 0, static_cast<double>(mass.size() - 1))).sum() / mass.sum();
    });
    return centres;
}

Sinusoid sinusoidThrough(const Eigen::VectorXd& centres, const std::vector<double>& angles) {
    Eigen::MatrixX3d terms(centres.size(), 3);
    for (Eigen::Index view = 0; view < centres.size(); ++view) {
        terms.row(view) << 1, std::cos(angles[view]), std::sin(angles[view]);
    }
    const Eigen::Matrix3d inverse = (terms.transpose() * terms + Eigen::Matrix3d::Identity() * 1e-12).inverse();
    const Eigen::Vector3d fit = inverse * (terms.transpose() * centres);
    const double deviation = std::sqrt((centres - terms * fit).squaredNorm() / static_cast<double>(centres.size()));
    return {fit[0], deviation, deviation * std::sqrt(std::max(inverse(0, 0), 1.0))};
}

bool isTruncated(const Slab& slab) {
    const Frames frames = framesOf(slab);
    const int run = slab.shape.x / 200 + 2;
    std::vector<float> edges;
    std::vector<float> peaks;
    for (int line = 0; line < slab.shape.y * slab.shape.z; line += slab.shape.y * slab.shape.z / 2000 + 1) {
        const auto levelAt = [&](int first) {
            float sum = 0;
            for (int column = first; column < first + run; ++column) {
                sum += frames.attenuation({column, line % slab.shape.y, line / slab.shape.y});
            }
            return std::abs(sum);
        };
        edges.push_back(std::max(levelAt(0), levelAt(slab.shape.x - run)));
        peaks.push_back(0);
        for (int part = 0; part <= 32; ++part) {
            peaks.back() = std::max(peaks.back(), levelAt(part * (slab.shape.x - run) / 32));
        }
    }
    return quantileOf(edges, 0.9) > 0.1F * quantileOf(peaks, 0.9);
}

} // namespace voxloom::reconstruct::profile
