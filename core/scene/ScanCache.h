#pragma once

#include "core/Backend.h"
#include "core/pipeline/Cache.h"
#include "core/reconstruct/Plan.h"
#include "core/scene/Scene.h"

namespace voxloom {

struct PlannedScan {
    std::shared_ptr<const reconstruct::Projections> scan;
    /// Names all that the scan depends on.
    std::string key;
    reconstruct::Inspection inspection;
    std::shared_ptr<const reconstruct::Plan> plan;
    /// The layer's, with the binning that makes the scan fit.
    Parameters recipe;
};

/// Of a reconstruction's layer. With a worker behind the cache, it may throw NotReady.
[[nodiscard]] PlannedScan planIn(Cache& cache, const Backend& backend, const Layer& layer);
[[nodiscard]] std::shared_ptr<const reconstruct::Slab> slabIn(Cache& cache, const PlannedScan& planned,
                                                              io::Stack::Run slices);

} // namespace voxloom
