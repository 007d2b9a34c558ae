#pragma once

#include "core/data/Labels.h"
#include "core/segment/blocks/BlockRelief.h"

namespace voxloom::segment {

struct SharedFlat;

/// One flood of a volume in blocks. Each block is flooded into pieces, and those are joined into the very basins that
/// one flood of the whole gives. The voxels stay on the disk.
class BlockBasins {
public:
    /// Changes the relief of a block that has been taken. The labels are free for it to use.
    using Alteration = std::function<Relief(const Block& padded, LabelView labels)>;

    /// Basins are measured on the run's input, unless another image is given.
    BlockBasins(BlockRun& run, BlockRelief& relief, const BlockStage& stage, const Markers& markers,
                const LargeImage* measured, const Alteration& alter = {});

    [[nodiscard]] Index count() const { return static_cast<Index>(summits.size() - 1); }
    /// As Kernels has them.
    [[nodiscard]] std::vector<Link> passes() const;
    /// For each of so many groups of basins but the first, which is the background.
    [[nodiscard]] std::vector<LabelRow> measure(std::span<const BasinLook> looks, Index regions,
                                                const Grid& grid) const;
    /// With a value in each basin's place, in any type of whole numbers.
    [[nodiscard]] LargeImage imageOf(std::span<const std::uint64_t> values, const Volume& header) const;
    /// Of the basins' own numbers, as UInt32.
    [[nodiscard]] LargeImage image() const;

    /// For each basin, and for the background.
    std::vector<Place> summits;
    std::vector<float> heights;
    std::vector<Index> sizes;
    /// Some object was thicker than a block can tell.
    bool isFlattened = false;

private:
    using Flooder = std::function<BlockResult(const LoadedBlock&, std::span<const SharedFlat> seeds)>;

    /// Floods blocks again until none has a plateau on which a neighbour's waves come sooner.
    void settlePlateaus(const BlockStage& stage, const Flooder& flood) const;
    [[nodiscard]] std::vector<Index> joinPieces(const Markers& markers);
    void numberBasins(std::vector<Index> parents, const Markers& markers);

    BlockRun* run_;
    std::optional<BlockFiles> files_;
    /// For each block, how many pieces the earlier ones have.
    std::vector<Index> offsets_;
    /// For each piece of all, from 1.
    std::vector<Index> basins_;
};

/// Of an image of UInt32, whose chunks begin at the origin. No voxel lies before that.
[[nodiscard]] std::vector<Index> labelsAt(const LargeImage& labels, std::span<const glm::ivec3> voxels,
                                          glm::ivec3 origin = glm::ivec3(0));

} // namespace voxloom::segment
