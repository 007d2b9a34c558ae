#pragma once

#include "core/trace/linking/Origins.h"
#include "core/trace/linking/Ways.h"
#include "core/trace/maths/Cells.h"

// The cheapest ways through the image, from all traced tubes at once. Where the ways from two pieces meet, those are
// linked; a way that reaches a bright spot far from any tube is a branch that no template fitted, such as a beaded one.
// All is in the tracer's space.

namespace voxloom::trace {

/// Takes a batch of cells at a time. The new nodes come last, and have the least radius.
class Linker {
public:
    /// The network must outlive it.
    Linker(Network& network, const Field& field, const LinkingRules& rules);

    [[nodiscard]] const LinkingRules& rules() const { return rules_; }
    /// The nodes that may reach into the next batch.
    [[nodiscard]] std::vector<WayStart> startsIn(std::span<const CellLevel> cells);
    /// Takes the ways from those.
    void link(Ways ways);
    [[nodiscard]] int addedNodes() const { return static_cast<int>(pieces_.size() - firstNew_); }

private:
    [[nodiscard]] WayStart startAt(int node) const;
    [[nodiscard]] glm::dvec3 pointAt(int voxel) const { return glm::vec3(voxels_[voxel].voxel) * field_.sides; }
    void join(const Ways::Meeting& meeting);
    void addBranches();
    [[nodiscard]] bool isBranch(int voxel) const;
    /// Adds the way to a voxel from where it leaves the tubes, or those of one piece, and returns its last node.
    int addWay(int voxel, int piece = -1);
    /// Gives the voxels in and beside a new node's tube to it, unless they have a nearer node.
    void cover(int node);

    Network* network_;
    Field field_;
    LinkingRules rules_;
    PieceSets sets_;
    /// For each node, one of the first nodes that stood for its piece when the batch began.
    std::vector<int> pieces_;
    std::size_t firstNew_;
    /// The batch's starts; and the voxels of their ways, which name nodes in the place of those.
    std::vector<int> starts_;
    std::vector<WayVoxel> voxels_;
    /// For each of those, the number of its cell.
    std::vector<std::size_t> cells_;
};

} // namespace voxloom::trace
