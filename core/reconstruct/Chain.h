#pragma once

#include "core/reconstruct/Plan.h"

namespace voxloom::reconstruct {

/// What can be looked at, in the order of the choices of "show". All but the first have the shape of a slab.
enum class Shown : std::uint8_t { Volume, Projections, Attenuation, Filtered };

/// The stages from projections to slices on one device, each kept until what it depends on changes. One thread at a
/// time uses it.
class Chain : public NonCopyable {
public:
    struct Job {
        std::shared_ptr<const Slab> slab;
        std::shared_ptr<const Plan> plan;
        /// Of the plan's grid, within the slab's rows; or for another stage than the volume, of the slab.
        Block block;
        Shown shown = Shown::Volume;
        bool isFourier = false;
    };

    virtual void run(const Job& job, const CanvasView& target, const Progress& progress) = 0;

    /// All that the device has, in bytes.
    [[nodiscard]] virtual double memory() const = 0;

    /// Whether all rows are filtered at once and kept, or only as many as the scratch holds.
    bool keepsFiltered = false;
    /// A transform takes this much at once, or one slice or two projections if that is more.
    std::size_t scratchBytes = std::size_t{64} << 20U;
};

[[nodiscard]] std::unique_ptr<Chain> makeHostChain(const std::shared_ptr<Device>& device);

} // namespace voxloom::reconstruct
