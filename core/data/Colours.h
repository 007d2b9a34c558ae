#pragma once

#include "core/base/Parameters.h"
#include "core/data/Network.h"

namespace voxloom {

/// Colours that are easy to tell apart, for any number.
[[nodiscard]] Numbers bundleColour(int number);

struct EndKind {
    EndReason stop;
    const char* words;
    glm::vec3 colour;
};
inline constexpr std::array<EndKind, 4> endKinds{{{EndReason::Cost, "the cost stayed too high", {1, 0.3, 0.25}},
                                                  {EndReason::Edge, "left the volume", {0.35, 0.6, 1}},
                                                  {EndReason::Joined, "met a traced tube", {1, 0.4, 1}},
                                                  {EndReason::Cut, "cut by hand", {1, 0.65, 0.1}}}};

} // namespace voxloom
