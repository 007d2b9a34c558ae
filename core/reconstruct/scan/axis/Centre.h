#pragma once

#include "core/reconstruct/scan/Projections.h"

namespace voxloom::reconstruct {

/// What the sample rows of a scan show.
struct Inspection {
    /// The detector column of the axis; nothing where the evidence is not clear.
    std::optional<double> centre;
    /// How it was found; or else why it was not.
    std::string reason;
    /// The sample reaches beyond the detector.
    bool isTruncated = false;
    /// Where a round sample would end, on the left and on the right, in columns from the detector's middle.
    glm::dvec2 reach{1e9};
    /// In degrees; zero unless the projections clearly show another. The centre is then that of the middle row.
    double tilt = 0;
    /// A cone beam's sample clearly turns against its angles.
    bool isReversed = false;
};

[[nodiscard]] inline std::size_t footprint(const Inspection& /*inspection*/) {
    return 0;
}

/// The nearness is as a Beam has it, and need not be exact.
[[nodiscard]] Inspection inspect(const Projections& scan, double nearness = 0,
                                 const Progress& progress = ignoreProgress);

} // namespace voxloom::reconstruct
