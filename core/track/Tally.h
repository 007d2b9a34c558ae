#pragma once

#include "core/track/maths/Outcome.h"

#include <string>
#include <vector>

namespace voxloom::track {

/// What became of some seeds.
struct Tally {
    std::uint64_t seeds = 0;
    /// In the lines that were kept.
    std::uint64_t points = 0;
    std::array<std::uint64_t, fateCount> fates{};
    /// For both ends of every line that started.
    std::array<std::uint64_t, stopCount> stops{};

    [[nodiscard]] std::uint64_t count(Fate fate) const { return fates.at(static_cast<std::size_t>(fate)); }
    [[nodiscard]] std::uint64_t count(Stop stop) const { return stops.at(static_cast<std::size_t>(stop)); }
    [[nodiscard]] std::uint64_t kept() const { return count(Fate::Kept); }

    void add(const Outcome& outcome);
    Tally& operator+=(const Tally& other);
    bool operator==(const Tally&) const = default;
};

/// A counted reason, with its name in reports and its words for people.
struct Reason {
    std::string key;
    std::string words;
    std::uint64_t count = 0;
};
[[nodiscard]] std::vector<Reason> rejectionsOf(const Tally& tally);
[[nodiscard]] std::vector<Reason> stopsOf(const Tally& tally);

/// For lines of which none is left after the regions: the commonest reason, and what to change.
[[nodiscard]] std::string whyEmpty(const Tally& tally);

} // namespace voxloom::track
