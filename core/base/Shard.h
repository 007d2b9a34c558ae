#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace voxloom {

/// One of several jobs that share some items out in order.
struct Shard {
    /// From 0.
    std::uint64_t number = 0;
    std::uint64_t count = 1;

    [[nodiscard]] std::uint64_t firstOf(std::uint64_t items) const {
        return items / count * number + items % count * number / count;
    }
    [[nodiscard]] std::uint64_t endOf(std::uint64_t items) const { return Shard{number + 1, count}.firstOf(items); }
    bool operator==(const Shard&) const = default;
};

/// From K/N, with K counted from 1; nothing for any other text.
[[nodiscard]] std::optional<Shard> parseShard(std::string_view text);

} // namespace voxloom
