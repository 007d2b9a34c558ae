#pragma once

#include "core/compute/BatchSizer.h"
#include "core/pipeline/Job.h"
#include "core/reconstruct/Chain.h"
#include "core/reconstruct/PlanCache.h"

namespace voxloom::reconstruct {

/// A reconstruction that is kept in memory. After a change, the three planes that the slices show come first; then the
/// whole volume, a slab at a time.
class LiveVolume {
public:
    void update(Job& job, const PlannedScan& planned);

private:
    /// A canvas, with what is known of its values.
    struct Target {
        std::shared_ptr<SharedCanvas> canvas;
        /// Stands for it in a draw list. A cone beam's distances change the voxels' size, and not their number.
        VolumePtr volume;
        std::optional<Summary> summary;
    };
    /// Some blocks of one target, done in one step.
    struct Piece {
        std::vector<Chain::Job> jobs;
        std::optional<Block> summarised;
        /// The slices of the whole volume that it adds.
        int slices = 0;
        std::vector<Block> planes;
        /// Of the iterations that it shows.
        std::vector<double> residuals;
    };

    void takeUp(Job& job, const std::shared_ptr<const Plan>& plan, const std::shared_ptr<const Slab>& slab);
    static void renew(Job& job, Target& target, const Grid& grid);
    [[nodiscard]] Block slabOf(io::Stack::Run slices) const;
    [[nodiscard]] std::vector<Block> planesAt(glm::dvec3 cursor) const;
    [[nodiscard]] int slicesInStep(const Job& job) const;
    [[nodiscard]] std::optional<Piece> nextPiece(Job& job);
    [[nodiscard]] Piece nextIterations(Job& job);
    /// Has the chain do all that comes before the backprojection, which may take longer than a frame.
    void prepare(Job& job, const std::shared_ptr<const Plan>& plan, const std::shared_ptr<const Slab>& slab);
    void finish(Job& job) const;
    void perform(Job& job, const Piece& piece);
    void describe(Job& job) const;

    std::unique_ptr<Chain> chain_;
    Target volume_;
    Target stage_;
    /// What the targets are of, and how far they have come.
    std::shared_ptr<const Plan> plan_;
    std::shared_ptr<const Slab> slab_;
    std::vector<Block> planes_;
    int slicesDone_ = 0;
    /// A run that is stopped may have painted more of them than the result tells of.
    std::size_t iterationsPainted_ = 0;
    Shown stageShown_ = Shown::Volume;
    /// The volume's summary is of an earlier plan.
    bool needsSummary_ = true;
    bool wasWhole_ = false;
    /// The filtered rows are of an earlier geometry, which does only for the planes.
    bool needsFiltering_ = false;
    BatchSizer batchSizer_;
};

} // namespace voxloom::reconstruct
