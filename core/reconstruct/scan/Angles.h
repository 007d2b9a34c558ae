#pragma once

#include <span>
#include <vector>

// Angles are in radians, in any order.

namespace voxloom::reconstruct {

/// Within [0, period).
[[nodiscard]] double folded(double angle, double period);
/// The end of the widest gap around the circle, as a stage's angles may wrap at any place.
[[nodiscard]] double startOf(std::vector<double> angles);
/// Whether they go all the way round, with no wedge missing.
[[nodiscard]] bool isFullTurn(std::span<const double> angles);
/// The part of a period that each stands for: half way to its neighbours, shared among those that coincide. Nothing
/// stands for a missing wedge.
[[nodiscard]] std::vector<double> sharesOf(std::span<const double> angles, double period);

} // namespace voxloom::reconstruct
