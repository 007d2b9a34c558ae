#pragma once

#include <utility>

namespace voxloom {

[[nodiscard]] constexpr int termsOfOrder(int order) {
    return (order + 1) * (order + 2) / 2;
}
/// The highest even order, up to `limit`, that this many directions determine.
[[nodiscard]] constexpr int orderFor(std::size_t directions, int limit) {
    int order = limit;
    while (order > 0 && std::cmp_greater(termsOfOrder(order), directions)) {
        order -= 2;
    }
    return order;
}

} // namespace voxloom
