#pragma once

#include "core/reconstruct/scan/axis/Centre.h"
#include "core/reconstruct/scan/axis/Profiles.h"

// The axis of a cone beam, and an axis that is tilted.

namespace voxloom::reconstruct {

/// The centre and the sense of rotation at which rays that run against each other agree best.
[[nodiscard]] Inspection inspectFan(const std::vector<profile::Row>& profiles, const std::vector<double>& angles,
                                    double nearness);

struct TiltedAxis {
    /// In the detector's middle row.
    double centre = 0;
    /// In radians.
    double tilt = 0;
};

/// The line about which whole projections mirror each other, if it is clearly not upright. `centre` is that of the
/// scan's sample rows. A cone beam needs a full turn, whose mean projection is its own mirror image.
[[nodiscard]] std::optional<TiltedAxis> tiltedAxisOf(const Projections& scan, double centre, bool isCone,
                                                     const Progress& progress);

/// For a scan in which no projections face each other: the tilt of the line along which the sample's mass keeps its
/// place, in radians, if that is clearly not upright.
[[nodiscard]] std::optional<double> tiltOfSeries(const Projections& scan, const Progress& progress);

} // namespace voxloom::reconstruct
