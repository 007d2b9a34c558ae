#pragma once

#include "core/blocks/BlockRun.h"
#include "core/segment/Request.h"
#include "core/segment/relief/Diameter.h"
#include "core/segment/relief/LocalContrast.h"

// What the engines take from a whole image, for one that is in blocks.

namespace voxloom::segment {

/// Values that are made from an image's blocks.
struct BlockValues {
    struct Masked {
        ImageView values;
        /// Need not exist.
        BitGrid mask;
    };
    /// Tells them from the others of a run.
    std::string name;
    LargeImage image;
    glm::ivec3 margin{0};
    double deviceBytes = 0;
    /// For a block and its margin. They hold until the next call, or until their memory is released after a pass.
    std::function<Masked(const LoadedBlock&)> of;
    std::function<void()> release;
};
/// After one Gaussian and the next, with their sigmas in voxels. The mask may be null.
[[nodiscard]] BlockValues smoothedBlocks(const Backend& backend, const std::string& name, const LargeImage& image,
                                         const std::vector<glm::dvec3>& sigmas,
                                         const std::shared_ptr<const MaskParts>& mask = nullptr);

/// Each call is a pass. The run must outlive these.
[[nodiscard]] Values valuesOf(const BlockRun& run, const BlockValues& values);
[[nodiscard]] Sampler samplerOf(const BlockRun& run, const LargeImage& image,
                                const std::shared_ptr<const MaskParts>& mask = nullptr);

/// The levels of a LocalContrast for a whole image. They are kept on the disk, as the margins that they depend on are
/// three diameters wide.
class StoredLevels {
public:
    StoredLevels(const BlockRun& run, const BlockValues& smoothed, bool isDark, double diameter);

    /// Has a contrast use them for a block, which begins on a cell.
    void lend(LocalContrast& contrast, const Block& block) const;

    /// As LocalContrast has them.
    glm::ivec3 bin{1};
    glm::ivec3 reachOfBlobs{0};

private:
    Classes classes_;
    double meanWeight_ = 0;
    LargeImage cells_;
};

} // namespace voxloom::segment
