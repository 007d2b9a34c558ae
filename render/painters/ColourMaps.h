#pragma once

#include "core/data/Colours.h"
#include "core/scene/DrawList.h"

namespace voxloom::render {

/// The colour maps that run from one end to the other, which come first in ColourMap.
inline constexpr int gradedMaps = static_cast<int>(ColourMap::Labels);
/// Thin tubes would not show in the darkest part of their colour map, and so begin at this share of it.
inline constexpr float networkMapStart = 0.4F;

inline constexpr int colourStops = viridis.size();

/// Evenly spaced colours, between which a graded map is linear. They are samples of viridis; of magma, by the same
/// authors; of cividis (Nuñez et al., PLoS ONE 2018); and of Moreland's cool-warm (ISVC 2009), as Matplotlib has them.
[[nodiscard]] inline std::array<glm::vec3, colourStops> stopsOf(ColourMap map) {
    constexpr std::array<std::array<std::uint32_t, colourStops>, gradedMaps - 2> sampled{
        {viridis,
         {0x000004, 0x1D1147, 0x51127C, 0x832681, 0xB73779, 0xE75263, 0xFC8961, 0xFEC488, 0xFCFDBF},
         {0x00224E, 0x1A386F, 0x434E6C, 0x61656F, 0x7D7C78, 0x9B9476, 0xBCAE6C, 0xDEC958, 0xFEE838},
         {0x3B4CC0, 0x6282EA, 0x8DB0FE, 0xB9D0F9, 0xDDDCDC, 0xF5C4AC, 0xF4987A, 0xDD5F4B, 0xB40426}}};
    std::array<glm::vec3, colourStops> stops{};
    for (int stop = 0; stop < colourStops; ++stop) {
        const auto place = static_cast<float>(stop);
        if (map >= ColourMap::Viridis && map < ColourMap::Labels) {
            const std::uint32_t packed = sampled.at(static_cast<std::size_t>(map) - 2).at(stop);
            stops.at(stop) = glm::vec3(glm::uvec3(packed) >> glm::uvec3(16, 8, 0) & 0xFFU) / 255.0F;
        } else {
            stops.at(stop) = map == ColourMap::Hot
                                 ? glm::clamp(glm::vec3(place / 3, place / 3 - 1, place / 2 - 3), 0.0F, 1.0F)
                                 : glm::vec3(place / 8);
        }
    }
    return stops;
}

/// At a share from 0 to 1, of evenly spaced colours.
[[nodiscard]] inline glm::vec3 colourAmong(std::span<const glm::vec3> stops, double share) {
    const double place = share * static_cast<double>(stops.size() - 1);
    const auto stop = std::min(static_cast<std::size_t>(place), stops.size() - 2);
    return glm::mix(stops[stop], stops[stop + 1], place - static_cast<double>(stop));
}

} // namespace voxloom::render
