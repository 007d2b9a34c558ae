#pragma once

#include "core/reconstruct/Plan.h"

namespace voxloom::reconstruct {

/// What can be looked at, in the order of the choices of "show". All but the first have the shape of a slab.
enum class Shown : std::uint8_t { Volume, Projections, Attenuation, Filtered };

/// Between a block of a plan's grid and the sinograms of some rows, both on the device.
class Projector : public NonCopyable {
public:
    virtual void forward(const float* volume, float* sinograms, const Progress& progress) = 0;
    /// Its transpose, which spoils the sinograms.
    virtual void back(float* sinograms, float* volume, const Progress& progress) = 0;

    Block solved;
    /// Columns, projections and rows.
    glm::ivec3 rays{0};
    int firstRow = 0;
};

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
        /// Rows that were filtered for a slightly different geometry will do.
        bool isPreview = false;
        /// Of an iterative method, where it is to stop short of the plan's.
        std::optional<int> iterations;
    };

    virtual void run(const Job& job, const CanvasView& target, const Progress& progress) = 0;

    /// Does an iterative method's steps, so that `run` only has to write the result. Returns each one's residual.
    virtual std::vector<double> iterate(const Job& job, const Progress& progress) = 0;
    [[nodiscard]] virtual std::unique_ptr<Projector> makeProjector(const Plan& plan, const Block& block) const = 0;

    /// All that the device has, in bytes.
    [[nodiscard]] virtual double memory() const = 0;

    /// Whether all rows are filtered at once and kept, or only as many as the scratch holds.
    bool keepsFiltered = false;
    /// A transform takes this much at once, or one slice or two projections if that is more.
    std::size_t scratchBytes = std::size_t{64} << 20U;
};

[[nodiscard]] std::unique_ptr<Chain> makeHostChain(const std::shared_ptr<Device>& device);

} // namespace voxloom::reconstruct
