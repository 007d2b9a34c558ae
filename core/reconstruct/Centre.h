#pragma once

#include "core/reconstruct/Scan.h"

namespace voxloom::reconstruct {

/// What the sample rows of a scan show.
struct Inspection {
    /// The detector column of the axis.
    double centre = 0;
    /// False where no two projections face each other, and the centre comes from the sample's centre of mass.
    bool isByMirroring = true;
    /// The sample seems to reach beyond the detector.
    bool isTruncated = false;
};

[[nodiscard]] inline std::size_t footprint(const Inspection& /*inspection*/) {
    return 0;
}

[[nodiscard]] Inspection inspect(const Scan& scan);

/// The number of even steps in a full turn, if the sample rows clearly show one. It does not use the scan's angles.
[[nodiscard]] std::optional<int> stepsOfFullTurn(const Scan& scan);

} // namespace voxloom::reconstruct
