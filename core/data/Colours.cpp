#include "core/data/Colours.h"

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

} // namespace voxloom
