#include "core/reconstruct/Responses.h"

#include "core/reconstruct/scan/Angles.h"

#include <unsupported/Eigen/FFT>

namespace voxloom::reconstruct {
namespace {

constexpr double halfTurn = std::numbers::pi;

double sinc(double x) {
    return x == 0 ? 1 : std::sin(halfTurn * x) / (halfTurn * x);
}

/// `share` runs from 0 to 1 at the cut-off.
double windowOf(Filter filter, double share) {
    switch (filter) {
    case Filter::SheppLogan: return sinc(share / 2);
    case Filter::Cosine: return std::cos(halfTurn * share / 2);
    case Filter::Hamming: return 0.54 + 0.46 * std::cos(halfTurn * share);
    case Filter::Hann: return 0.5 + 0.5 * std::cos(halfTurn * share);
    case Filter::Tukey: return 0.5 + 0.5 * std::cos(halfTurn * std::max(2 * share - 1, 0.0));
    case Filter::Lanczos: return sinc(share);
    case Filter::RamLak: break;
    }
    return 1;
}

} // namespace

std::vector<float> responseOf(const Filtering& filtering, bool interpolated) {
    const int length = filtering.length;
    std::vector<std::complex<double>> kernel(length);
    kernel[0] = 0.25;
    for (int step = 1; step <= length / 2; step += 2) {
        kernel[step] = kernel[length - step] = -1 / std::pow(halfTurn * step, 2);
    }
    std::vector<std::complex<double>> ramp(length);
    Eigen::FFT<double>().fwd(ramp.data(), kernel.data(), length);
    std::vector<float> response(length);
    for (int place = 0; place < length; ++place) {
        const double frequency = std::min(place, length - place) / static_cast<double>(length);
        const double share = 2 * frequency / filtering.cutOff;
        const double damping = interpolated ? std::pow(sinc(frequency), 2) : 1;
        response[place] =
            share <= 1 ? static_cast<float>(ramp[place].real() * windowOf(filtering.filter, share) * damping / length)
                       : 0;
    }
    return response;
}

GriddingTables::GriddingTables(const std::vector<View>& views, int side) : unshading(side / 2 + 1) {
    std::vector<std::pair<double, int>> order;
    order.reserve(views.size());
    for (int view = 0; view < std::ssize(views); ++view) {
        order.emplace_back(folded(std::atan2(double{views[view].way.y}, double{views[view].way.x}), halfTurn), view);
    }
    std::ranges::sort(order);
    for (const auto& [angle, view] : order) {
        // A spoke along an axis is turned by a hair, as the gathering divides by both parts.
        const glm::vec2 way = views[view].way;
        spokes.push_back({glm::mix(way, glm::vec2(1e-12F), glm::lessThan(glm::abs(way), glm::vec2(1e-12F))), view});
    }
    for (std::size_t part = 0; part <= views.size(); ++part) {
        const double start = halfTurn * (static_cast<double>(part) / static_cast<double>(views.size()));
        spokesBefore.push_back(static_cast<int>(std::ranges::lower_bound(order, std::pair(start, 0)) - order.begin()));
    }
    constexpr int points = 32;
    for (std::size_t voxel = 0; voxel < unshading.size(); ++voxel) {
        double shading = 0;
        for (int point = 0; point < points; ++point) {
            const float away = (static_cast<float>(point) + 0.5F) / points;
            shading += 2 * gridReach / points * gridWeight({away, 0}) *
                       std::cos(2 * halfTurn * away * gridReach * static_cast<double>(voxel) / side);
        }
        unshading[voxel] = static_cast<float>(1 / shading);
    }
}

int gridSideOf(const Plan& plan) {
    return quickLengthFrom(2 * std::max(plan.grid.shape.x, plan.grid.shape.y));
}

glm::ivec2 phaseSizeOf(const Plan& plan, int rows) {
    return {quickLengthFrom(plan.detector.x + 2 * plan.phaseHalo()),
            rows > 1 ? quickLengthFrom(rows + 2 * plan.phaseHalo()) : 1};
}

} // namespace voxloom::reconstruct
