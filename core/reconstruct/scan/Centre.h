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
};

[[nodiscard]] inline std::size_t footprint(const Inspection& /*inspection*/) {
    return 0;
}

[[nodiscard]] Inspection inspect(const Projections& scan);

} // namespace voxloom::reconstruct
