#pragma once

#include "core/compute/Atomic.h"

namespace voxloom {

/// A hash table of the greatest key for each pair of numbers, which the items of a parallel step fill at once.
struct PairTable {
    struct Entry {
        /// The lower number and then the higher; zero for no pair.
        std::uint64_t pair = 0;
        std::uint64_t key = 0;
    };

    Entry* entries;
    std::uint32_t size;
    /// Set if a pair found no room.
    std::uint32_t* isFull;

    /// The two differ.
    VOXLOOM_HOST_DEVICE void offer(std::uint32_t first, std::uint32_t second, std::uint64_t key) const {
        const std::uint64_t pair = std::uint64_t{glm::min(first, second)} << 32U | glm::max(first, second);
        const auto hash = static_cast<std::uint32_t>(pair * 0x9E3779B97F4A7C15U >> 32U);
        auto place = static_cast<std::uint32_t>(std::uint64_t{hash} * size >> 32U);
        for (int tries = 0; tries < 256; ++tries, place = place + 1 < size ? place + 1 : 0) {
            std::uint64_t found = shared::load(entries[place].pair);
            found = found != 0 ? found : shared::replace(entries[place].pair, std::uint64_t{0}, pair);
            if (found == 0 || found == pair) {
                shared::raise(entries[place].key, key);
                return;
            }
        }
        shared::store(*isFull, 1U);
    }
};

} // namespace voxloom
