// Which rows and voxels a plan's slices depend on.

#include "core/reconstruct/Plan.h"

namespace voxloom::reconstruct {
namespace {

/// The least and the greatest, within a radius of the axis.
glm::dvec2 magnificationsWithin(const Beam& beam, double radius) {
    return 1.0 / glm::max(1.0 + glm::dvec2(1, -1) * double{beam.nearness} * radius, 0.2);
}

/// The rows that phase retrieval and rectifying take in on each side.
int haloOf(const Plan& plan) {
    const auto& [hardening, tilt, rises] = plan.shaping;
    double reach = rises.empty() ? 0 : std::max(std::ranges::max(rises), -std::ranges::min(rises));
    reach += (std::abs(std::sin(double{tilt})) * plan.detector.x + (1 - std::cos(double{tilt})) * plan.detector.y) / 2;
    return plan.phaseHalo() + (tilt != 0 || !rises.empty() ? static_cast<int>(reach) + 3 : 0);
}

} // namespace

io::Stack::Run Plan::rowsFor(io::Stack::Run slices) const {
    if (isCone() && iteration.count > 0) {
        return {0, detector.y};
    }
    glm::dvec2 rows = glm::dvec2(0, slices.count - 1) + 1.0 * (firstRow + slices.first);
    if (isCone()) {
        const glm::dvec2 factors = magnificationsWithin(
            beam, glm::length(glm::dvec2(grid.shape) / 2.0 + 1.0 + glm::dvec2(glm::abs(beam.offset))));
        const glm::dvec2 heights = rows - double{beam.middleRow};
        rows = {std::floor(beam.middleRow + std::min(heights.x * factors.x, heights.x * factors.y)) - 1,
                std::ceil(beam.middleRow + std::max(heights.y * factors.x, heights.y * factors.y)) + 1};
    }
    const glm::ivec2 ends = glm::clamp(rows + glm::dvec2(-1, 1) * (1.0 * haloOf(*this)), 0.0, detector.y - 1.0);
    return {ends.x, ends.y + 1 - ends.x};
}

int Plan::sharedRows() const {
    int most = 1;
    for (int slice = 0; slice < grid.shape.z; slice += isCone() ? 1 : grid.shape.z) {
        most = std::max(most, isCone() ? rowsFor({slice, 1}).count : 1 + 2 * haloOf(*this));
    }
    return most - 1;
}

Block Plan::solvedFor(const Block& block) const {
    const glm::ivec2 size = grid.shape;
    const glm::ivec2 margin = glm::max(glm::ivec2(glm::ceil(glm::abs(beam.offset))) + (seenWidth - size + 1) / 2, 0);
    Block solved{{-margin, block.corner.z}, {size + 2 * margin, block.shape.z}};
    if (isCone()) {
        // A long sample goes on above and below, and the outer rays pass through it there.
        const double spread = 1 / magnificationsWithin(beam, seenWidth / 2.0).x - 1;
        const glm::ivec2 beyond =
            glm::ceil(spread * glm::max(glm::dvec2(beam.middleRow, detector.y - 1.0 - beam.middleRow), 0.0));
        solved.corner.z = -firstRow - beyond.x;
        solved.shape.z = detector.y + beyond.x + beyond.y;
    }
    return solved;
}

double Plan::solverBytes(int slices) const {
    const glm::dvec3 shape = solvedFor({{0, 0, 0}, {1, 1, slices}}).shape;
    const bool isSmoothed = iteration.method == Method::TotalVariation;
    const double rays = 1.0 * detector.x * detector.z * (isCone() ? detector.y : slices);
    return iteration.count == 0
               ? 0
               : 4 * (shape.x * shape.y * (shape.z * (isSmoothed ? 8 : 4) + 3) + rays * (isSmoothed ? 3 : 2));
}

} // namespace voxloom::reconstruct
