#pragma once

#include "core/Backend.h"
#include "core/reconstruct/Chain.h"

#include <map>

namespace voxloom::reconstruct {

/// How a scan goes through a budget of memory. Each lane reads, computes and writes one slab after another, so that
/// while one waits for the disk, another copies and a third computes.
struct Streaming {
    int lanes = 1;
    int slicesInSlab = 1;
    std::size_t scratchBytes = 0;
    /// The most that all lanes hold, on the host and the device together.
    double bytes = 0;
};

/// With no budget, one that suits the machine. Throws InputError if a budget cannot hold one slice.
[[nodiscard]] Streaming streamingOf(const Backend& backend, const Plan& plan, std::optional<double> budget);

/// Passes the slices to `sink` in their order; or for Shown::Attenuation, the sinograms. Returns the seconds of each
/// stage, summed over the lanes.
std::map<std::string, double> stream(const Backend& backend, const Projections& scan, const Plan& plan,
                                     const Streaming& streaming, Shown shown,
                                     const std::function<void(std::span<const float>)>& sink,
                                     const Progress& progress = ignoreProgress);

} // namespace voxloom::reconstruct
