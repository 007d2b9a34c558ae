#pragma once

#include "core/trace/ImageStatistics.h"
#include "core/trace/OccupancyGrid.h"

namespace voxloom::trace {

/// Snaps of several sizes for each place, up to a radius.
[[nodiscard]] std::vector<TracerJob> snapsAt(const Field& field, std::span<const glm::vec3> places, float greatest);
/// From their steps, for each place, the best tube that passes near it.
[[nodiscard]] std::vector<Step> bestSnaps(const Field& field, std::span<const glm::vec3> places,
                                          std::span<const Step> found);

/// Whether a step costs no more than this, and is no part of the background. In a single slice the rim of a wide area
/// fits the template fairly well, so its flanks must be alike too.
[[nodiscard]] bool isTube(const Field& field, const ImageStatistics& statistics, const Step& step, float greatestCost);

/// Many tracers, in rounds. The device takes each a few steps further, blind to the others; their steps are then
/// admitted to the network one tracer after another, so that none traces what another has, whatever the device.
class TracerSet {
public:
    static constexpr int stepsInRound = 4;

    /// `gap` is the length over which a tracer goes on without a match. The statistics must outlive it.
    TracerSet(const Field& field, const ImageStatistics& statistics, float gap)
        : field_(field), statistics_(&statistics), gap_(gap), occupancy_(field) {}

    /// Starts two tracers back to back, and returns their node; or that of the tube which is there already.
    int seed(const Step& step);
    /// For the next round; none once every tracer has stopped.
    [[nodiscard]] std::vector<TracerJob> jobs() const;
    void endRound(std::span<const Step> steps);

    [[nodiscard]] OccupancyGrid& occupancy() { return occupancy_; }
    [[nodiscard]] bool hasTraced(glm::ivec3 voxel) const { return occupancy_.isTaken(voxel); }
    [[nodiscard]] const Network& network() const { return occupancy_.network; }

private:
    /// Where a node lies: on which tracer's path, and how far along it.
    struct Trail {
        int number = 0;
        float along = 0;
    };
    struct Tracer {
        TracerJob job;
        Trail trail;
        /// -1 for the tracer that leaves a seed backwards.
        float sense = 1;
        /// The node that its next one links to.
        int last = 0;
        /// Whether it has yet to leave the tube that it branches from.
        bool isLeaving = false;
        /// An axis below this is in a gap, by the last step that matched.
        float gapLevel = std::numeric_limits<float>::lowest();
        /// Steps that count only if a good one follows.
        std::vector<Step> doubtful;
        float doubtfulLength = 0;
        /// The length that it has gone within traced tubes since its last node.
        float ridden = 0;
        bool isDone = false;
    };
    struct BranchCandidate {
        Pose pose;
        int parent;
        float strength;
        float gapLevel;
    };

    void admit(Tracer& tracer, const Step& step);
    /// Whether it has crossed a gap and come upon a tube that is not like its own.
    [[nodiscard]] bool hasStrayed(const Tracer& tracer, const Pose& found) const;
    void keepDoubtful(Tracer& tracer);
    void stop(Tracer& tracer, EndReason why);
    void join(Tracer& tracer, int node);
    /// Where a branch may leave a node, outside what is traced.
    [[nodiscard]] std::vector<BranchCandidate> branchCandidatesAround(const Step& step, int node) const;
    void startBranches();

    Field field_;
    const ImageStatistics* statistics_;
    float gap_;
    OccupancyGrid occupancy_;
    LargeVector<Trail> trails_;
    std::vector<Tracer> tracers_;
    std::vector<Tracer> retries_;
    /// Those of this round, with their steps, which have yet to be searched for branches.
    LargeVector<std::pair<Step, int>> newNodes_;
    /// Where branches have been tried.
    OccupancyGrid tried_{field_};
    int trailCount_ = 0;
};

} // namespace voxloom::trace
