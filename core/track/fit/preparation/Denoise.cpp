#include "core/base/Text.h"
#include "core/track/Kernels.h"
#include "core/track/fit/preparation/Preparation.h"

#include <numeric>

namespace voxloom::track {
namespace {

/// The least cube of an odd side with a voxel for each volume, cut to the image.
glm::ivec3 denoisingWindowOf(const DiffusionScan& scan) {
    constexpr int mostVolumes = 1000;
    const Volume& volume = *scan.volume;
    if (volume.frames > mostVolumes || volume.grid.voxelCount() < static_cast<std::size_t>(volume.frames)) {
        throw InputError(scan.path, "has " + countText(volume.frames, "volume") +
                                        ", and --denoise takes at most 1,000, and no more than there are voxels.");
    }
    glm::ivec3 window(1);
    for (int side = 3; window.x * window.y * window.z < volume.frames; side += 2) {
        window = glm::min(volume.grid.shape, side);
    }
    return window;
}

/// Denoises some slices at a time, which are on the device with those that their windows reach.
class SlabDenoiser {
public:
    SlabDenoiser(const Backend& backend, const DiffusionScan& scan)
        : backend_(&backend), volume_(scan.volume.get()), signal_(*backend.device), voxels_(*backend.device),
          results_(*backend.device), job_{.volumes = volume_->frames, .window = denoisingWindowOf(scan)} {}

    void load(int firstSlice, int endSlice) {
        const glm::ivec3 shape = volume_->grid.shape;
        const auto cornerOf = [&](int z) { return std::clamp(z - job_.window.z / 2, 0, shape.z - job_.window.z); };
        first_ = cornerOf(firstSlice);
        job_.shape = {shape.x, shape.y, cornerOf(endSlice - 1) + job_.window.z - first_};
        std::vector<std::size_t> all(Grid{job_.shape}.voxelCount());
        std::iota(all.begin(), all.end(), volume_->grid.indexOf({0, 0, first_}));
        std::vector<int> frames(volume_->frames);
        std::iota(frames.begin(), frames.end(), 0);
        job_.signal = signal_.assign(gather(*volume_, all, frames));
    }

    /// Each voxel's volumes, and its noise.
    std::vector<float> denoise(std::span<const std::size_t> voxels) {
        std::vector<glm::ivec3> places(voxels.size());
        std::ranges::transform(voxels, places.begin(), [&](std::size_t voxel) {
            return volume_->grid.voxelAt(voxel) - glm::ivec3(0, 0, first_);
        });
        backend_->track->denoise(job_, voxels_.assign(places), places.size(),
                                 results_.resize(places.size() * (job_.volumes + 1)));
        return results_.toHost();
    }

private:
    const Backend* backend_;
    const Volume* volume_;
    DeviceArray<float> signal_;
    DeviceArray<glm::ivec3> voxels_;
    DeviceArray<float> results_;
    Denoising job_;
    int first_ = 0;
};

} // namespace

VolumePtr denoise(const Backend& backend, const DiffusionScan& scan, std::span<const std::uint8_t> inside,
                  Volume& floats, const Progress& progress) {
    constexpr int slicesInSlab = 8;
    const Grid& grid = floats.grid;
    // A voxel's work grows with the cube of the volumes.
    const auto piece = static_cast<std::size_t>(
        std::clamp((backend.device->isCuda() ? 2e10 : 1e9) / std::pow(floats.frames, 3), 64.0, 32768.0));
    auto noise = std::make_shared<Volume>(Volume::zeros(grid));
    SlabDenoiser denoiser(backend, scan);
    for (int slice = 0; slice < grid.shape.z; slice += slicesInSlab) {
        const int end = std::min(slice + slicesInSlab, grid.shape.z);
        std::vector<std::size_t> voxels;
        for (std::size_t voxel = grid.indexOf({0, 0, slice}); voxel < grid.indexOf({0, 0, end}); ++voxel) {
            voxels.insert(voxels.end(), inside[voxel], voxel);
        }
        denoiser.load(slice, end);
        for (std::size_t first = 0; first < voxels.size(); first += piece) {
            progress("Denoising", static_cast<double>(voxels[first]) / static_cast<double>(inside.size()));
            const auto own = std::span(voxels).subspan(first, std::min(piece, voxels.size() - first));
            const auto results = denoiser.denoise(own);
            for (std::size_t item = 0; item < own.size(); ++item) {
                const float* result = &results[item * (floats.frames + 1)];
                for (int frame = 0; frame < floats.frames; ++frame) {
                    float& value = floats.stored<float>()[frame * inside.size() + own[item]];
                    value = std::isfinite(value) ? result[frame] : value;
                }
                noise->stored<float>()[own[item]] = result[floats.frames];
            }
        }
    }
    return noise;
}

} // namespace voxloom::track
