#pragma once

#include "core/reconstruct/scan/Slab.h"

#include <cstdint>
#include <optional>
#include <span>
#include <string>

// What a scan's values stand for, where no flats settle that.
namespace voxloom::reconstruct {

/// In the order of the choices of "values".
enum class Values : std::uint8_t { Counts, Transmission, Attenuation, BrightField, DarkField };

/// Of raw frames.
struct Levels {
    /// All but the extremes lie between these.
    float lowest = 0;
    float brightest = 0;
    bool areWhole = true;
};

[[nodiscard]] Levels levelsOf(const Slab& raw);

/// The level beside the sample in a dark field, where nothing scatters, if an edge shows it.
[[nodiscard]] std::optional<float> vacuumOf(const Slab& raw);

struct ValuesFound {
    Values values;
    /// As in "the air beside the sample is dark".
    std::string reason;
};

/// Nothing where the evidence is not clear. The angles, in radians, may be unknown. In electron microscopy whole
/// numbers are as often dark field as counts.
[[nodiscard]] std::optional<ValuesFound> recogniseValues(const Slab& raw, std::span<const double> angles,
                                                         bool isElectron);

} // namespace voxloom::reconstruct
