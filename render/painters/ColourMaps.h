#pragma once

#include "core/data/Colours.h"
#include "core/scene/DrawList.h"

namespace voxloom::render {

/// The colour maps that run from one end to the other, which come first in ColourMap.
inline constexpr int gradedMaps = 3;
/// Thin tubes would not show in the darkest part of their colour map, and so begin at this share of it.
inline constexpr float networkMapStart = 0.4F;

inline constexpr int colourStops = viridis.size();

/// Evenly spaced colours, between which a graded map is linear.
[[nodiscard]] inline std::array<glm::vec3, colourStops> stopsOf(ColourMap map) {

    std::array<glm::vec3, colourStops> stops{};
    for (int stop = 0; stop < colourStops; ++stop) {
        const auto place = static_cast<float>(stop);
        if (map == ColourMap::Viridis) {
            stops.at(stop) = glm::vec3(glm::uvec3(viridis.at(stop)) >> glm::uvec3(16, 8, 0) & 0xFFU) / 255.0F;
        } else {
            stops.at(stop) = map == ColourMap::Hot
                                 ? glm::clamp(glm::vec3(place / 3, place / 3 - 1, place / 2 - 3), 0.0F, 1.0F)
                                 : glm::vec3(place / 8);
        }
    }
    return stops;
}

} // namespace voxloom::render
