#pragma once

#include "core/segment/Kernels.h"

// Colours for regions. Each starts with a hue that comes from a number of its own, and so holds while sliders renumber
// the regions. In a few rounds, those that look like a neighbour take a hue that is free around them.

namespace voxloom::segment {

inline constexpr int hueCount = 12;

VOXLOOM_HOST_DEVICE std::uint32_t mixedOf(std::uint32_t number) {
    const std::uint32_t mixed = (number ^ number >> 15U) * 0x9E3779B1U;
    return (mixed ^ mixed >> 14U) * 0x85EBCA6BU;
}

/// A region's hue, and what decides the rest of its colour.
struct Tint {
    std::uint32_t mixed = 0;
    std::uint32_t hue = 0;
    /// A bit for the hue of each neighbour; and above those, for the hue of each that does not give way to it.
    std::uint32_t around = 0;

    [[nodiscard]] static VOXLOOM_HOST_DEVICE Tint of(std::uint32_t number) {
        return {mixedOf(number), (mixedOf(number) >> 8U & 0xFFFU) * hueCount >> 12U};
    }

    /// Red, green and blue, above the lowest eight bits.
    [[nodiscard]] VOXLOOM_HOST_DEVICE std::uint32_t colour() const {
        const int angle = static_cast<int>(hue * (1536 / hueCount) + (mixed >> 3U & 31U));
        const int low = 10 + static_cast<int>(mixed >> 26U) * 3 / 2;
        const int high = 255 - static_cast<int>(mixed >> 20U & 63U) * 3 / 2;
        std::uint32_t result = 0;
        for (int primary = 0; primary < 3; ++primary) {
            const int share = glm::clamp(glm::abs((angle + 1024 * primary) % 1536 - 768) - 256, 0, 256);
            result = (result | (low + (high - low) * share / 256)) << 8U;
        }
        return result;
    }

    VOXLOOM_HOST_DEVICE void notice(const Tint& other) {
        // Most bits are set already, and reading them does not make a large region's neighbours wait in turn.
        if (const std::uint32_t bits = (mixed < other.mixed ? 0x10001U : 1U) << other.hue;
            (shared::load(around) & bits) != bits) {
            shared::setBits(around, bits);
        }
    }

    /// To a hue that no neighbour's lies next to, if there is one.
    VOXLOOM_HOST_DEVICE void giveWay(std::uint32_t round) {
        constexpr std::uint32_t all = (1U << hueCount) - 1;
        const auto widened = [](std::uint32_t bits) {
            return (bits | bits << 1U | bits >> 1U | bits << (hueCount - 1) | bits >> (hueCount - 1)) & all;
        };
        const std::uint32_t apart = ~widened(around & all) & all;
        const std::uint32_t clashing = apart != 0 ? widened(around >> 16U) : around >> 16U;
        std::uint32_t choices = apart != 0 ? apart : ~around & all;
        if ((clashing >> hue & 1U) != 0 && choices != 0) {
            for (std::uint32_t skipped = (mixedOf(mixed + round) >> 16U) % countBits(choices); skipped > 0; --skipped) {
                choices &= choices - 1;
            }
            hue = lowestBit(choices);
        }
        around = 0;
    }
};

/// `roots` gives the tint of each number in the contacts, and zero for none.
template <class Runner>
void spreadHues(Runner& run, Tint* tints, std::size_t size, const Index* roots, std::span<const Contact> contacts) {
    const Contact* all = contacts.data();
    for (std::uint32_t round = 1; round <= 4 && !contacts.empty(); ++round) {
        run.each(
            contacts.size(), VOXLOOM_KERNEL(Index number) {
                const Index first = roots[all[number].first];
                const Index second = roots[all[number].second];
                if (first != second && first != 0 && second != 0) {
                    tints[first].notice(tints[second]);
                    tints[second].notice(tints[first]);
                }
            });
        run.each(size, VOXLOOM_KERNEL(Index root) { tints[root].giveWay(round); });
    }
}

/// The first other label along one of six ways from a voxel, across a narrow gap too; or zero.
VOXLOOM_HOST_DEVICE Index labelBeside(const LabelView& labels, glm::ivec3 voxel, Index own, int way) {
    constexpr int widestGap = 16;
    constexpr int farthest = 256;
    const glm::ivec3 step = glm::ivec3(way / 2 == 0, way / 2 == 1, way / 2 == 2) * (way % 2 * 2 - 1);
    for (int steps = 0, gap = 0; steps < farthest && gap < widestGap; ++steps) {
        voxel += step;
        if (!isVoxelOf(voxel, labels.shape)) {
            break;
        }
        const Index label = labels.at(voxel);
        if (label != own && label != 0) {
            return label;
        }
        gap += label == 0 ? 1 : 0;
    }
    return 0;
}

/// From each basin's summit. Of millions of basins, no eye tells the colours apart.
template <class Runner>
void findContacts(Runner& run, LabelView labels, Basins& basins) {
    Contact* contacts = basins.contacts.resize(basins.count < 1U << 21U ? std::size_t{6} * basins.count : 0);
    const Place* summits = basins.summits.data();
    run.each(
        basins.contacts.size(), VOXLOOM_KERNEL(Index number) {
            const Index basin = 1 + number / 6;
            contacts[number] = {basin,
                                summits[basin] == noPlace
                                    ? 0
                                    : labelBeside(labels, voxelAt(static_cast<Index>(summits[basin]), labels.shape),
                                                  basin, static_cast<int>(number % 6))};
        });
}

} // namespace voxloom::segment
