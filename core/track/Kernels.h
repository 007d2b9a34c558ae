#pragma once

#include "core/compute/Device.h"
#include "core/track/Tally.h"
#include "core/track/maths/Deconvolution.h"
#include "core/track/maths/Denoising.h"
#include "core/track/maths/Fixels.h"
#include "core/track/maths/MultiTissue.h"
#include "core/track/maths/Tensor.h"

namespace voxloom::track {

/// Tracks a range of seeds into memory of its own, from which the kept lines are then packed.
class Batch : public NonCopyable {
public:
    /// Seeds after the one that gives the last line wanted are left out of the tally, as if never tried.
    virtual Tally follow(const TrackingJob& job, std::uint64_t firstSeed, std::uint32_t seeds,
                         std::uint64_t linesWanted) = 0;
    /// Appends the kept lines, in seed order, to `lines`, whose points number `pointCount`.
    virtual void pack(const LinesView& lines, std::uint64_t pointCount) = 0;
};

/// The heavy loops of tractography on one kind of device. Every pointer leads to that device's memory.
class Kernels : public NonCopyable {
public:
    virtual void fitTensors(const TensorFit& fit, const float* signal, std::size_t voxels, Tensor* tensors) = 0;
    virtual void deconvolve(const Deconvolution& model, const float* signal, std::size_t voxels, float* harmonics) = 0;
    virtual void fitTissues(const MultiTissue& model, const float* signal, std::size_t voxels,
                            TissueHarmonics* results) = 0;
    /// Each voxel's result is its volumes and the deviation of its noise.
    virtual void denoise(const Denoising& job, const glm::ivec3* voxels, std::size_t count, float* results) = 0;
    /// Also stores each FOD's largest amplitude in it.
    virtual void findPeaks(const Hemisphere* sphere, const PeakRule& rule, Fod* fods, std::size_t voxels,
                           VoxelPeaks* peaks) = 0;
    virtual void findFixels(const Hemisphere* sphere, const Fod* fods, std::size_t voxels, VoxelFixels* fixels) = 0;
    /// The two steps to an AmplitudeTable's words: the bytes of each voxel, and then those of each cell's corners.
    virtual void tabulate(const Fod* fods, std::size_t voxels, std::uint8_t* bytes) = 0;
    virtual void interleave(const AmplitudeTable::Corners* corners, std::size_t cells, const std::uint8_t* bytes,
                            std::uint64_t* words) = 0;
    [[nodiscard]] virtual std::unique_ptr<Batch> makeBatch() = 0;
    /// Writes the length of every line from `firstLine` on, and the commands of those that pass, packed in order.
    virtual SelectedCounts select(const LinesView& lines, std::uint64_t firstLine, const Selection& selection,
                                  const Narrowing& narrowing, float* lengths, DrawCommand* commands) = 0;
};

[[nodiscard]] std::shared_ptr<Kernels> makeHostKernels();

} // namespace voxloom::track
