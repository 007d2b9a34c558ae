#pragma once

#include "core/reconstruct/scan/Projections.h"

namespace voxloom::reconstruct {

/// A scan's lengths, from a recipe or else from its files.
struct Optics {
    /// Throws Question for a cone beam that lacks one.
    Optics(const Projections& scan, const Parameters& recipe);

    /// In mm; zero for a parallel beam, or where the second is not needed.
    double sourceObject = 0;
    double sourceDetector = 0;
    /// At the axis, before binning; zero if it is not known.
    double pixel = 0;
    std::string unit = "µm";

    /// As a Beam has it, before binning.
    [[nodiscard]] double nearness() const;
};

} // namespace voxloom::reconstruct
