#pragma once

#include "core/pipeline/Result.h"

// What the window shows of a network.

namespace voxloom::trace {

/// By networkAppearance(). Sets the drawing's range and its title.
[[nodiscard]] std::vector<Capsule> capsulesOf(const NetworkOutcome& outcome, const Parameters& appearance,
                                              const std::string& unit, double growth, NetworkDrawing& drawing);
/// For a network in the tracer's space of a grid: in one colour, with no marks.
void addCapsules(const Network& network, const Grid& grid, glm::vec3 colour, std::vector<Capsule>& capsules);

} // namespace voxloom::trace
