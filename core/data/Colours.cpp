#include "core/data/Colours.h"

#include <algorithm>
#include <numbers>

namespace voxloom {

Numbers bundleColour(int number) {
    // Hues a golden angle apart, from orange on.
    const double hue = 0.09 + number * (2 - std::numbers::phi);
    Numbers colour;
    for (const double primary : {0.0, 1.0 / 3, 2.0 / 3}) {
        colour.push_back(std::round(62 + 38 * std::cos(2 * std::numbers::pi * (hue - primary))) / 100);
    }
    return colour;
}

std::uint32_t viridisAt(double share) {
    if (std::isnan(share)) {
        return 0x808080;
    }
    const double place = std::clamp(share, 0.0, 1.0) * (viridis.size() - 1);
    const auto stop = std::min(static_cast<std::size_t>(place), viridis.size() - 2);
    std::uint32_t colour = 0;
    for (const unsigned shift : {16U, 8U, 0U}) {
        colour |= static_cast<std::uint32_t>(
                      std::lround(std::lerp(viridis.at(stop) >> shift & 255U, viridis.at(stop + 1) >> shift & 255U,
                                            place - static_cast<double>(stop))))
                  << shift;
    }
    return colour;
}

} // namespace voxloom
