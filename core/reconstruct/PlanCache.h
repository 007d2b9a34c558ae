#pragma once

#include "core/Backend.h"
#include "core/pipeline/Cache.h"
#include "core/reconstruct/Plan.h"

namespace voxloom::reconstruct {

struct PlannedScan {
    std::shared_ptr<const Projections> scan;
    /// Names all that the scan depends on.
    std::string key;
    Inspection inspection;
    std::shared_ptr<const Plan> plan;
    /// The layer's, with the binning that makes the scan fit.
    Parameters recipe;
};

/// With `mustFit`, it is binned until all its stages fit in memory at once.
[[nodiscard]] PlannedScan planIn(Cache& cache, const Backend& backend, const Source& source, bool mustFit);
[[nodiscard]] std::shared_ptr<const Slab> slabIn(Cache& cache, const PlannedScan& planned, io::Stack::Run slices);

} // namespace voxloom::reconstruct
