#pragma once

#include "core/base/Cache.h"
#include "core/image/Summary.h"
#include "core/io/VolumeFile.h"

namespace voxloom {

/// What a file does not say, or says wrongly: its voxel size, and the layout of raw voxels.
[[nodiscard]] ParameterTable fileParameters();
/// Those, and the channel and the time point.
[[nodiscard]] ParameterTable imageParameters();

/// An image file or a generated demo, as either table's values have it read.
[[nodiscard]] io::VolumeFile readImage(const Path& path, const Parameters& recipe,
                                       const Progress& progress = ignoreProgress);

/// One channel at one time.
struct Frame {
    VolumePtr volume;
    Summary summary;
    /// Names all that it depends on.
    std::string key;
    /// Where the voxels are if an engine made them; the volume then has no bytes.
    std::shared_ptr<Image> resident;
};

/// Reads images through a cache. With a worker behind the cache, any call may throw NotReady.
class Images {
public:
    explicit Images(Cache& cache) : cache_(&cache) {}

    [[nodiscard]] Cache& cache() const { return *cache_; }
    [[nodiscard]] std::shared_ptr<const io::VolumeFile>
    file(const Path& path, const Parameters& recipe = Parameters(fileParameters())) const;
    /// With all its frames.
    [[nodiscard]] VolumePtr volume(const Path& path) const;
    /// Throws InputError unless the file has just one frame.
    [[nodiscard]] VolumePtr single(const Path& path) const;
    /// By imageParameters().
    [[nodiscard]] std::shared_ptr<const Frame> frame(const Path& path, const Parameters& recipe) const;

private:
    Cache* cache_;
};

[[nodiscard]] inline std::size_t footprint(const Frame& frame) {
    return footprint(*frame.volume);
}

namespace io {
[[nodiscard]] inline std::size_t footprint(const VolumeFile& file) {
    return file.volume.bytes.size();
}
} // namespace io

} // namespace voxloom
