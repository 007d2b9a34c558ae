#pragma once

#include "core/compute/Atomic.h"

#include <glm/common.hpp>

#include <numeric>
#include <vector>

namespace voxloom {

/// Sets of numbers that many threads join at once. A set's root is its lowest number, whatever the order.
struct Forest {
    using Index = std::uint32_t;

    Index* parents = nullptr;

    /// Shortens the path as it goes.
    [[nodiscard]] VOXLOOM_HOST_DEVICE Index rootOf(Index item) const {
        Index parent = shared::load(parents[item]);
        while (parent != item) {
            const Index grandparent = shared::load(parents[parent]);
            if (grandparent != parent) {
                shared::store(parents[item], grandparent);
            }
            item = parent;
            parent = grandparent;
        }
        return item;
    }

    VOXLOOM_HOST_DEVICE void join(Index first, Index second) const {
        while (true) {
            first = rootOf(first);
            second = rootOf(second);
            const Index high = glm::max(first, second);
            second = glm::min(first, second);
            first = high == second ? high : shared::replace(parents[high], high, second);
            if (first == high) {
                return;
            }
        }
    }
};

/// The parents of a forest in which each number is alone.
[[nodiscard]] inline std::vector<Forest::Index> countingTo(std::size_t size) {
    std::vector<Forest::Index> numbers(size);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

} // namespace voxloom
