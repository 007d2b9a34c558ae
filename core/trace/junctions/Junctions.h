#pragma once

#include "core/trace/ImageStatistics.h"
#include "core/trace/junctions/Clusters.h"
#include "core/trace/junctions/Ridges.h"

namespace voxloom::trace {

struct JunctionRules {
    /// The least height of a bright voxel, whatever the noise.
    float floor = 0;
    /// In voxels.
    float shortestBranch = 0;
    FixedNodes fixed;
    /// Of a batch's clusters. One that has more stays as it is.
    std::size_t cellsAtOnce = std::numeric_limits<std::size_t>::max();
};

/// Where thin tubes fork, which tracer came first decides how they are joined. This puts the image's ridge lines in the
/// place of the nodes there, a batch of clusters at a time.
class JunctionRedrawer {
public:
    /// The network and the statistics must outlive it.
    JunctionRedrawer(Network& network, const Field& field, const ImageStatistics& statistics, JunctionRules rules);

    /// Goes on to the next batch. There are none after the last.
    [[nodiscard]] std::vector<CellLevel> nextCells();
    [[nodiscard]] ClusterBatch batchIn(std::span<const CellLevel> cells) const;
    void redraw(const Ascents& ascents);
    /// The new nodes come last, and it returns how many they are.
    int finish();

private:
    [[nodiscard]] std::optional<Ridges> ridgesIn(const Ascents& ascents, std::size_t cluster,
                                                 std::span<const int> terminals) const;
    void replace(const Cluster& cluster, Ridges ridges);
    void openLoops();
    /// Takes the dim nodes off a new end.
    void retreat(int tip);
    void straighten();

    Network* network_;
    Field field_;
    const ImageStatistics* statistics_;
    JunctionRules rules_;
    std::vector<Cluster> clusters_;
    /// The batch's clusters.
    int first_ = 0;
    int end_ = 0;
    int firstNew_;
    /// For each node before that.
    std::vector<int> clusterOf_;
    std::vector<ClusterNode::Role> roles_;
    /// For each new node.
    std::vector<bool> isBright_;
    std::vector<Ridges::Link> passes_;
};

} // namespace voxloom::trace
