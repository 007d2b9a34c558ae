#include "core/track/fit/Support.h"

namespace voxloom::track {
namespace {

/// Calls `body(read)`, where read(voxel, frame) gives a finite value and is quick for the volume's type.
template <class Body>
void withReader(const Volume& volume, const Body& body) {
    withType(volume.type, [&]<class T>(T) {
        const auto* stored = reinterpret_cast<const T*>(volume.bytes.data());
        body([&, stored, frameSize = volume.grid.voxelCount()](std::size_t voxel, int frame) {
            const auto value = static_cast<float>(
                static_cast<double>(stored[frame * frameSize + voxel]) * volume.slope + volume.intercept);
            return std::isfinite(value) ? value : 0;
        });
    });
}

} // namespace

Support::Support(const Grid& stored, std::span<const std::uint8_t> inside) : stored_(stored) {
    const CanonicalGrid canonical(stored);
    const Grid& grid = canonical.grid;
    geometry_ = {.shape = grid.shape, .worldToVoxel = glm::dmat4x3(grid.worldToVoxel())};
    std::vector<std::uint32_t> records(grid.voxelCount());
    for (std::size_t voxel = 0; voxel < records.size(); ++voxel) {
        if (const auto place = stored.indexOf(canonical.storedVoxel(grid.voxelAt(voxel))); inside[place] != 0) {
            voxels_.push_back(place);
            records[voxel] = static_cast<std::uint32_t>(voxels_.size());
        }
    }
    const Grid padded{.shape = grid.shape + 2};
    index_.resize(padded.voxelCount());
    for (std::size_t voxel = 0; voxel < index_.size(); ++voxel) {
        index_[voxel] = records[grid.indexOf(glm::clamp(padded.voxelAt(voxel) - 1, glm::ivec3(0), grid.shape - 1))];
    }
}

std::optional<std::size_t> Support::itemAt(glm::vec3 world) const {
    if (!geometry_.contains(world)) {
        return std::nullopt;
    }
    const auto record = index_[Grid{.shape = geometry_.shape + 2}.indexOf(geometry_.toVoxel(world) + 1.5F)];
    return record == 0 ? std::nullopt : std::optional<std::size_t>(record - 1);
}

std::vector<float, ZeroAllocator<float>> gather(const Volume& volume, std::span<const std::size_t> voxels,
                                                std::span<const int> frames) {
    std::vector<float, ZeroAllocator<float>> values(voxels.size() * frames.size());
    withReader(volume, [&](const auto& read) {
        parallelFor(voxels.size(), [&](std::size_t begin, std::size_t end) {
            for (auto item = begin; item < end; ++item) {
                for (std::size_t column = 0; column < frames.size(); ++column) {
                    values[item * frames.size() + column] = read(voxels[item], frames[column]);
                }
            }
        });
    });
    return values;
}

std::vector<float> shellMeansOf(const Volume& volume, std::span<const std::size_t> voxels,
                                std::span<const Shell> shells) {
    std::vector<float> means(voxels.size() * shells.size());
    withReader(volume, [&](const auto& read) {
        parallelFor(voxels.size(), [&](std::size_t begin, std::size_t end) {
            for (std::size_t shell = 0; shell < shells.size(); ++shell) {
                const auto count = static_cast<float>(shells[shell].volumes.size());
                for (const int frame : shells[shell].volumes) {
                    for (auto item = begin; item < end; ++item) {
                        means[item * shells.size() + shell] += read(voxels[item], frame) / count;
                    }
                }
            }
        });
    });
    return means;
}

std::vector<float> meanOfFrames(const Volume& volume, std::span<const int> frames) {
    std::vector<float> means(volume.grid.voxelCount());
    withType(volume.type, [&]<class T>(T) {
        const auto stored = volume.stored<T>();
        parallelFor(means.size(), [&](std::size_t begin, std::size_t end) {
            std::vector<float> counts(end - begin);
            for (const int frame : frames) {
                for (auto voxel = begin; voxel < end; ++voxel) {
                    const auto value = static_cast<float>(
                        static_cast<double>(stored[frame * means.size() + voxel]) * volume.slope + volume.intercept);
                    means[voxel] += std::isfinite(value) ? value : 0;
                    counts[voxel - begin] += std::isfinite(value) ? 1.0F : 0.0F;
                }
            }
            for (auto voxel = begin; voxel < end; ++voxel) {
                means[voxel] /= std::max(counts[voxel - begin], 1.0F);
            }
        });
    });
    return means;
}

} // namespace voxloom::track
