#include "core/reconstruct/scan/Angles.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace voxloom::reconstruct {
namespace {

constexpr double sameAngle = 1e-5;

/// The distinct angles around a circle.
struct Circle {
    Circle(std::span<const double> angles, double period) {
        std::vector<std::pair<double, std::size_t>> order;
        order.reserve(angles.size());
        for (std::size_t view = 0; view < angles.size(); ++view) {
            order.emplace_back(folded(angles[view] + sameAngle / 2, period), view);
        }
        std::ranges::sort(order);
        double last = order.front().first;
        views.emplace_back();
        for (const auto& [angle, view] : order) {
            if (angle - last > sameAngle) {
                gaps.push_back(angle - last);
                last = angle;
                views.emplace_back();
            }
            views.back().push_back(view);
        }
        gaps.push_back(order.front().first + period - last);

        // A wedge is much wider than any step.
        auto sorted = gaps;
        std::ranges::sort(sorted, std::greater());
        if (gaps.size() > 1 && sorted[0] > 3.5 * sorted[1] && sorted[0] > period / 100) {
            *std::ranges::max_element(gaps) = (period - sorted[0]) / static_cast<double>(gaps.size() - 1);
        }
    }

    std::vector<std::vector<std::size_t>> views;
    /// After each; a wedge counts as a mean step.
    std::vector<double> gaps;
};

} // namespace

double folded(double angle, double period) {
    const double rest = angle - period * std::floor(angle / period);
    return rest < period ? std::max(rest, 0.0) : 0;
}

double startOf(std::vector<double> angles) {
    std::ranges::for_each(angles, [](double& angle) { angle = folded(angle + 1e-6, 2 * std::numbers::pi); });
    std::ranges::sort(angles);
    std::vector<double> gaps(angles.size());
    std::adjacent_difference(angles.begin(), angles.end(), gaps.begin());
    gaps.front() += 2 * std::numbers::pi - angles.back() + 1e-4;
    return angles[std::ranges::max_element(gaps) - gaps.begin()] - 2e-6;
}

bool isFullTurn(std::span<const double> angles) {
    const Circle circle(angles, 2 * std::numbers::pi);
    // A few frames that were dropped do not spoil it.
    return std::accumulate(circle.gaps.begin(), circle.gaps.end(), 0.0) > 1.95 * std::numbers::pi &&
           std::ranges::max(circle.gaps) < 1;
}

std::vector<double> sharesOf(std::span<const double> angles, double period) {
    const Circle circle(angles, period);
    std::vector<double> shares(angles.size());
    for (std::size_t place = 0; place < circle.views.size(); ++place) {
        const double before = place > 0 ? circle.gaps[place - 1] : circle.gaps.back();
        for (const auto view : circle.views[place]) {
            shares[view] = (before + circle.gaps[place]) / 2 / static_cast<double>(circle.views[place].size());
        }
    }
    return shares;
}

} // namespace voxloom::reconstruct
