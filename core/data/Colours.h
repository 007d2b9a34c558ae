#pragma once

#include "core/base/Parameters.h"
#include "core/data/network/Network.h"

namespace voxloom {

/// Colours that are easy to tell apart, for any number.
[[nodiscard]] Numbers bundleColour(int number);

/// Evenly spaced samples of viridis, by Nathaniel Smith and Stéfan van der Walt (CC0).
inline constexpr std::array<std::uint32_t, 9> viridis{0x440154, 0x472D7B, 0x3B528B, 0x2C728E, 0x21918C,
                                                      0x28AE80, 0x5EC962, 0xADDC30, 0xFDE725};
/// Red, green and blue, a byte each, for a share from 0 to 1; grey for NaN.
[[nodiscard]] std::uint32_t viridisAt(double share);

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
