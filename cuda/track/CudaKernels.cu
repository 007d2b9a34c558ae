// The fits give each voxel a thread (tensor) or a warp (deconvolution, denoising, peaks). Each warp of a
// deconvolution factors its own matrix in registers; denoising's matrices are too large for that. Both are bound by the
// caches. Selection gives each line eight lanes, and is bound by reading the points.

#include "cuda/Launch.cuh"
#include "cuda/track/CudaKernels.h"

#include <cub/device/device_select.cuh>

namespace voxloom::cuda {
namespace {

using namespace track;

constexpr int selectionLanes = 8;

__global__ void emptyKernel() {}

__global__ void tensorKernel(int scratchFloats, TensorFit fit, const float* signal, std::size_t voxels,
                             Tensor* tensors) {
    const LaneTeam<1> team(scratchFloats);
    for (auto voxel = team.number(); voxel < voxels; voxel += team.total()) {
        tensors[voxel] = fitTensor(team, fit, signal + voxel * fit.volumes);
    }
}

__global__ void __launch_bounds__(blockThreads, 4)
    deconvolutionKernel(int scratchFloats, Deconvolution model, const float* signal, std::size_t voxels,
                        float* harmonics) {
    const LaneTeam<32> team(scratchFloats);
    for (auto voxel = team.number(); voxel < voxels; voxel += team.total()) {
        deconvolveVoxel(team, model, signal + voxel * model.volumes, harmonics + voxel * fodTerms);
    }
}

__global__ void __launch_bounds__(blockThreads, 4)
    tissueKernel(int scratchFloats, MultiTissue model, const float* signal, std::size_t voxels,
                 TissueHarmonics* results) {
    const LaneTeam<32> team(scratchFloats);
    for (auto voxel = team.number(); voxel < voxels; voxel += team.total()) {
        fitTissuesInVoxel(team, model, signal + voxel * model.volumes, results[voxel]);
    }
}

/// There is memory for `slots` teams.
__global__ void denoisingKernel(int scratchFloats, Denoising job, const glm::ivec3* voxels, std::size_t count,
                                float* work, std::size_t slots, float* results) {
    const LaneTeam<32> team(scratchFloats);
    for (auto slot = team.number(); slot < slots; slot += team.total()) {
        const VoxelDenoiser<LaneTeam<32>> denoiser(team, job, work + slot * job.workFloats());
        for (auto item = slot; item < count; item += slots) {
            denoiser.denoise(voxels[item], results + item * (job.volumes + 1));
        }
    }
}

__global__ void peaksKernel(int scratchFloats, const Hemisphere* sphere, PeakRule rule, Fod* fods, std::size_t voxels,
                            VoxelPeaks* peaks) {
    const LaneTeam<32> team(scratchFloats);
    for (auto voxel = team.number(); voxel < voxels; voxel += team.total()) {
        describeVoxel(team, *sphere, rule, fods[voxel], peaks[voxel]);
    }
}

__global__ void fixelsKernel(int scratchFloats, const Hemisphere* sphere, const Fod* fods, std::size_t voxels,
                             VoxelFixels* fixels) {
    const LaneTeam<32> team(scratchFloats);
    for (auto voxel = team.number(); voxel < voxels; voxel += team.total()) {
        findVoxelFixels(team, *sphere, fods[voxel], fixels[voxel]);
    }
}

__global__ void tableKernel(int scratchFloats, const Fod* fods, std::size_t voxels, std::uint8_t* bytes) {
    const LaneTeam<32> team(scratchFloats);
    for (auto voxel = team.number(); voxel < voxels; voxel += team.total()) {
        const Fod fod = fods[voxel];
        for (int direction = team.rank(); direction < AmplitudeTable::directions; direction += team.size) {
            bytes[voxel * AmplitudeTable::directions + direction] =
                AmplitudeTable::byteOf(fod, AmplitudeTable::directionOf(direction));
        }
    }
}

__global__ void interleaveKernel(int scratchFloats, const AmplitudeTable::Corners* corners, std::size_t cells,
                                 const std::uint8_t* bytes, std::uint64_t* words) {
    const LaneTeam<32> team(scratchFloats);
    for (auto cell = team.number(); cell < cells; cell += team.total()) {
        for (int direction = team.rank(); direction < AmplitudeTable::directions; direction += team.size) {
            words[cell * AmplitudeTable::directions + direction] =
                AmplitudeTable::wordOf(corners[cell], bytes, direction);
        }
    }
}

__global__ void selectionKernel(int scratchFloats, LinesView lines, std::uint64_t firstLine, Selection selection,
                                Narrowing narrowing, float* lengths, DrawCommand* commands, SelectedCounts* counts) {
    const LaneTeam<selectionLanes> team(scratchFloats);
    unsigned long long points = 0;
    for (auto line = firstLine + team.number(); line < lines.count; line += team.total()) {
        const DrawCommand command = selectLine(team, lines, line, selection, narrowing, lengths);
        points += command.vertices / 2;
        if (team.rank() == 0) {
            commands[line - firstLine] = command;
        }
    }
    if (team.rank() == 0 && points > 0) {
        atomicAdd(reinterpret_cast<unsigned long long*>(&counts->points), points);
    }
}

struct HasVertices {
    __device__ bool operator()(const DrawCommand& command) const { return command.vertices > 0; }
};

class CudaKernels : public Kernels {
public:
    explicit CudaKernels(const std::shared_ptr<Device>& device)
        : device_(device), commands_(*device), counts_(*device), scratch_(*device) {}

    void fitTensors(const TensorFit& fit, const float* signal, std::size_t voxels, Tensor* tensors) override {
        launch(tensorKernel, 1, voxels, 0, fit, signal, voxels, tensors);
    }
    void deconvolve(const Deconvolution& model, const float* signal, std::size_t voxels, float* harmonics) override {
        launch(deconvolutionKernel, 32, voxels, sizeof(Deconvolution::Scratch), model, signal, voxels, harmonics);
    }
    void fitTissues(const MultiTissue& model, const float* signal, std::size_t voxels,
                    TissueHarmonics* results) override {
        launch(tissueKernel, 32, voxels, sizeof(MultiTissue::Scratch), model, signal, voxels, results);
    }
    void denoise(const Denoising& job, const glm::ivec3* voxels, std::size_t count, float* results) override {
        constexpr std::size_t mostFloats = std::size_t{64} << 20U;
        const std::size_t slots = std::min(count, mostFloats / job.workFloats());
        auto* work = reinterpret_cast<float*>(scratch_.resize(slots * job.workFloats() * sizeof(float)));
        launch(denoisingKernel, 32, slots, 0, job, voxels, count, work, slots, results);
    }
    void findPeaks(const Hemisphere* sphere, const PeakRule& rule, Fod* fods, std::size_t voxels,
                   VoxelPeaks* peaks) override {
        launch(peaksKernel, 32, voxels, sizeof(PeakSearch), sphere, rule, fods, voxels, peaks);
    }
    void findFixels(const Hemisphere* sphere, const Fod* fods, std::size_t voxels, VoxelFixels* fixels) override {
        launch(fixelsKernel, 32, voxels, sizeof(PeakSearch), sphere, fods, voxels, fixels);
    }
    void tabulate(const Fod* fods, std::size_t voxels, std::uint8_t* bytes) override {
        launch(tableKernel, 32, voxels, 0, fods, voxels, bytes);
    }
    void interleave(const AmplitudeTable::Corners* corners, std::size_t cells, const std::uint8_t* bytes,
                    std::uint64_t* words) override {
        launch(interleaveKernel, 32, cells, 0, corners, cells, bytes, words);
    }
    std::unique_ptr<Batch> makeBatch() override { return makeTrackBatch(device_); }

    SelectedCounts select(const LinesView& lines, std::uint64_t firstLine, const Selection& selection,
                          const Narrowing& narrowing, float* lengths, DrawCommand* commands) override {
        const auto count = lines.count - firstLine;
        check(cudaMemsetAsync(counts_.resize(1), 0, sizeof(SelectedCounts), stream()), "selecting lines");
        launch(selectionKernel, selectionLanes, count, 0, lines, firstLine, selection, narrowing, lengths,
               commands_.resize(count), counts_.data());
        runCub(scratch_, [&](void* scratch, std::size_t& bytes) {
            return cub::DeviceSelect::If(scratch, bytes, commands_.data(), commands, &counts_.data()->lines,
                                         static_cast<std::int64_t>(count), HasVertices{}, stream());
        });
        SelectedCounts selected;
        counts_.copyTo(&selected);
        return selected;
    }

private:
    std::shared_ptr<Device> device_;
    DeviceArray<DrawCommand> commands_;
    DeviceArray<SelectedCounts> counts_;
    DeviceArray<std::byte> scratch_;
};

} // namespace

std::shared_ptr<Kernels> makeTrackKernels(const std::shared_ptr<Device>& device) {
    return std::make_shared<CudaKernels>(device);
}

cudaError_t tryKernel() {
    emptyKernel<<<1, 1, 0, stream()>>>();
    const auto launched = cudaGetLastError();
    return launched != cudaSuccess ? launched : cudaStreamSynchronize(stream());
}

} // namespace voxloom::cuda
